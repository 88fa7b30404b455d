package secret

import "strings"

// maxKey is the longest name that is looked at.
const maxKey = 80

// appendMembers finds the values of secret-looking JSON members. It looks for
// colons instead of parsing, because the JSON may be cut, or sit inside prose.
func appendMembers(spans []span, text string, depth int) []span {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], ':')
		if i < 0 {
			return spans
		}
		colon := at + i
		at = colon + 1
		end := colon - 1
		for end > 0 && text[end] <= ' ' {
			end--
		}
		if end < 1 || text[end] != '"' || text[end-1] == '\\' {
			continue
		}
		key := text[max(0, end-maxKey):end]
		if !LooksSecret(key[strings.LastIndexByte(key, '"')+1:]) {
			continue
		}
		for at < len(text) && text[at] <= ' ' {
			at++
		}
		if s := memberValue(text, at, depth); s.end > s.start {
			spans, at = append(spans, s), s.end
		}
	}
}

// memberValue is the span of the value at start. It is empty for true, false and null.
func memberValue(text string, start, depth int) span {
	if start < len(text) && text[start] == '"' {
		return span{start: start + 1, end: stringEnd(text, start+1), named: true}
	}
	end := start
	if start < len(text) && (text[start] == '{' || text[start] == '[') {
		for open := 0; end < len(text) && (open > 0 || end == start); end++ {
			switch text[end] {
			case '{', '[':
				open++
			case '}', ']':
				open--
			case '"':
				end = stringEnd(text, end+1)
			}
		}
	} else {
		end = len(text) - len(strings.TrimLeft(text[start:], "0123456789+-.eE"))
	}
	return span{start, min(end, len(text)), true, strings.Repeat(`\`, 1<<depth-1) + `"`}
}

func stringEnd(text string, at int) int {
	for ; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at, len(text))
}

// appendAssigned finds NAME=value, as in an environment, a query or a command line.
func appendAssigned(spans []span, text string) []span {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '=')
		if i < 0 {
			return spans
		}
		equals := at + i
		start := equals
		for start > max(at, equals-maxKey) && isNameByte(text[start-1]) {
			start--
		}
		at = equals + 1
		if start > 0 && start < equals && text[start-1] == '\\' {
			start++ // the n of \n is not part of the name
		}
		if !LooksSecret(text[start:equals]) {
			continue
		}
		// A value ends where a shell would start another command, so none can hide in it.
		stops := " \t\r\n\"'\\&;|<>()`"
		if strings.HasPrefix(text[at:], `\"`) {
			at += 2
		} else if strings.HasPrefix(text[at:], "'") {
			at++
		}
		n := strings.IndexAny(text[at:], stops)
		if n < 0 {
			n = len(text) - at
		}
		if n > 0 {
			spans = append(spans, span{start: at, end: at + n, named: true})
			at += n
		}
	}
}

func isNameByte(c byte) bool { return isLower(c|0x20) || c-'0' < 10 || c == '_' || c == '-' }
