package secret

import "strings"

// maxKey is the longest name that is looked at.
const maxKey = 80

// appendMembers finds the values of secret-looking JSON members and labels. It looks
// for colons instead of parsing, because the JSON may be cut, or sit inside prose.
func appendMembers(spans []span, text string, depth int) []span {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], ':')
		if i < 0 {
			return spans
		}
		colon := at + i
		at = colon + 1
		if colon > 0 && isNameByte(text[colon-1]) && strings.HasPrefix(text[at:], " ") {
			if s := labelled(text, colon); s.end > s.start {
				spans, at = append(spans, s), s.end
			}
			continue
		}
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

// appendAssigned finds NAME=value, as in an environment, a query or a command
// line, and NAME = value, as in TOML or an INI file.
func appendAssigned(spans []span, text string) []span {
	for at := 0; ; {
		i := strings.IndexByte(text[at:], '=')
		if i < 0 {
			return spans
		}
		end := at + i
		at = end + 1
		if end > 0 && strings.HasPrefix(text[end-1:], " = ") {
			end, at = end-1, at+1
		}
		if !LooksSecret(text[nameStart(text, end):end]) {
			continue
		}
		if s := wordAt(text, at); s.end > s.start {
			spans, at = append(spans, s), s.end
		}
	}
}

// labelled is the span of the value in `NAME: value`, as in YAML or a header. The
// name must start a line or a string, so that "invalid token: expired" stays readable.
func labelled(text string, colon int) span {
	start := nameStart(text, colon)
	lead := strings.TrimRight(text[max(0, start-maxKey):start], " \t-")
	if lead != "" && !strings.ContainsAny(lead[len(lead)-1:], "\n\"'") || !LooksSecret(text[start:colon]) {
		return span{}
	}
	value := text[colon+len(": "):]
	for _, scheme := range [...]string{"Bearer ", "Basic ", "Token ", "bearer ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	return wordAt(text, len(text)-len(value))
}

// nameStart returns the start of the name that ends at end.
func nameStart(text string, end int) int {
	start := end
	for start > max(0, end-maxKey) && isNameByte(text[start-1]) {
		start--
	}
	if start > 0 && start < end && text[start-1] == '\\' {
		start++ // the n of \n is not part of the name
	}
	return start
}

// wordAt is the span of the value at start. It ends where a shell would start
// another command, so none can hide in it.
func wordAt(text string, start int) span {
	if strings.HasPrefix(text[start:], `\"`) {
		start += 2
	} else if strings.HasPrefix(text[start:], "'") {
		start++
	}
	n := strings.IndexAny(text[start:], " \t\r\n\"'\\&;|<>()`")
	if n < 0 {
		n = len(text) - start
	}
	return span{start: start, end: start + n, named: true}
}

func isNameByte(c byte) bool { return isLower(c|0x20) || c-'0' < 10 || c == '_' || c == '-' }
