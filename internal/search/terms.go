package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// terms yields the stems of the words of text. A word in camel case counts
// both whole and in parts, so that "GitHub" meets "github" and "readFile" meets "read".
func terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		emit := func(word string) bool {
			word = strings.ToLower(word)
			return stopWord(word) || yield(stem(word))
		}
		for word := range strings.FieldsFuncSeq(text, separator) {
			start, last := 0, rune(0)
			for i, r := range word {
				next, _ := utf8.DecodeRuneInString(word[i+utf8.RuneLen(r):])
				if i > 0 && boundary(last, r, next) {
					if !emit(word[start:i]) {
						return
					}
					start = i
				}
				last = r
			}
			if !emit(word[start:]) || start > 0 && !emit(word) {
				return
			}
		}
	}
}

func separator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }

// boundary reports whether a new part of a word starts at r.
func boundary(last, r, next rune) bool {
	if unicode.IsUpper(r) {
		// HTTPServer, but not URLs.
		return !unicode.IsUpper(last) || unicode.IsLower(next) && next != 's'
	}
	return unspaced(r) || unspaced(last)
}

// unspaced reports whether r is of a script that puts no space between words,
// in which each character is taken as one.
func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func stopWord(word string) bool {
	switch word {
	case "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "how", "i", "in", "into", "is",
		"it", "its", "me", "my", "of", "on", "or", "our", "s", "that", "the", "this", "to", "we", "what", "which", "with", "you":
		return true
	}
	return false
}

// synonyms returns the words that tools tend to use for a stem that people use.
func synonyms(stem string) string {
	switch stem {
	case "folder", "dir":
		return "directory"
	case "show", "inspect":
		return "list get"
	case "load":
		return "read"
	case "remov":
		return "delete"
	case "delet":
		return "remove"
	case "several":
		return "multiple"
	case "link", "relationship":
		return "relation"
	case "pr":
		return "pull request"
	case "repo":
		return "repository"
	case "databas", "db":
		return "database sql"
	case "http":
		return "network request"
	}
	return ""
}

// stem gives the forms of an English word one spelling, which need not be a word.
func stem(word string) string {
	cut := func(suffix, instead string) bool {
		root, ok := strings.CutSuffix(word, suffix)
		if ok = ok && len(root)+len(instead) >= 3; ok {
			word = root + instead
		}
		return ok
	}
	_ = cut("ies", "y") || cut("ss", "ss") || cut("us", "us") || cut("s", "")
	if cut("ied", "y") || cut("ing", "") || cut("ed", "") {
		if n := len(word); n > 3 && word[n-1] == word[n-2] && !strings.ContainsAny(word[n-1:], "lsz") {
			word = word[:n-1] // running, but not filling
		}
	}
	_ = cut("tion", "t") || cut("e", "")
	return word
}
