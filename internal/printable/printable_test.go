package printable_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"mcplug/internal/printable"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"naïve \"世界\" 😀 C:\\dir\n\tnext": "naïve \"世界\" 😀 C:\\dir\n\tnext",
		"\x1b[2Jcleared\r":               `\x1b[2Jcleared\r`,
		"\u009b1m\x7f\x00":               `\u009b1m\x7f\x00`,
		"exe.\u202etxt":                  `exe.\u202etxt`,
		"zero\u200bwidth\u2028":          `zero\u200bwidth\u2028`,
		"tag\U000e0041 mark\ufe00":       `tag\U000e0041 mark\ufe00`,
		"filler\u3164":                   `filler\u3164`,
		"lone \x9b byte":                 "lone \ufffd byte",
	} {
		if got := printable.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got, want := printable.Line("one\n\ttwo"), `one\n\ttwo`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b]0;title\a\u202e\xff\n")
	f.Fuzz(func(t *testing.T, text string) {
		line := printable.Line(text)
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }) {
			t.Errorf("Line(%q) = %q", text, line)
		}
		if again := printable.Line(line); again != line {
			t.Errorf("a second pass turns %q into %q", line, again)
		}
	})
}
