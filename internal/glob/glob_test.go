package glob

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func parse(t testing.TB, texts ...string) List {
	t.Helper()
	list := List{}
	for _, text := range texts {
		p, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, p)
	}
	return list
}

var cases = []struct {
	pattern, text string
	want          bool
}{
	{"read", "read", true}, {"read", "read_file", false}, {"read", "Read", false}, {"read", "", false},
	{"*", "", true}, {"**", "", true}, {"a*", "a", true}, {"a*z", "a/b\nz", true}, {"a*z", "azb", false},
	{"*ab*ac", "abxabac", true}, {"a?c", "aéc", true}, {"a??c", "aéc", false}, {"?", "", false}, {"*?", "é", true},
	{`a\*`, "a*", true}, {`a\*`, "ab", false}, {`a\\*`, `a\b`, true}, {`\é`, "é", true}, {"[ab]", "a", false}, {"[ab]", "[ab]", true},
	{strings.Repeat("*a", 40) + "b", strings.Repeat("a", 2000), false},
}

func TestMatch(t *testing.T) {
	for _, c := range cases {
		if got := parse(t, c.pattern)[0].Match(c.text); got != c.want {
			t.Errorf("%q on %q = %v", c.pattern, c.text, got)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", `\`, `a\\\`} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestFilter(t *testing.T) {
	for name, c := range map[string]struct {
		filter Filter
		want   bool
	}{
		"zero":          {Filter{}, true},
		"empty include": {Filter{Include: List{}}, false},
		"included":      {Filter{Include: parse(t, "x", "read_*")}, true},
		"not included":  {Filter{Include: parse(t, "x")}, false},
		"exclude wins":  {Filter{Include: parse(t, "*"), Exclude: parse(t, "*_file")}, false},
	} {
		if got := c.filter.Admits("read_file"); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if p, _ := parse(t, "b", "a*", "*").Find("ab"); p.String() != "a*" {
		t.Errorf("found %q, not the first match", p)
	}
}

// FuzzMatch compares with a regular expression.
func FuzzMatch(f *testing.F) {
	for _, c := range cases {
		f.Add(c.pattern, c.text)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if Literal(pattern).Match(text) != (pattern == text) || !Literal(text).Match(text) {
			t.Errorf("the literals of %q and %q match wrongly", pattern, text)
		}
		p, err := Parse(pattern)
		if err != nil {
			return
		}
		got := p.Match(text)
		expr := regexp.MustCompile(`(?s)\\?.`).ReplaceAllStringFunc(pattern, func(part string) string {
			switch part {
			case "*":
				return ".*"
			case "?":
				return "."
			}
			return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
		})
		if utf8.ValidString(pattern) && utf8.ValidString(text) && got != regexp.MustCompile(`(?s)^`+expr+`$`).MatchString(text) {
			t.Errorf("%q on %q = %v", pattern, text, got)
		}
	})
}
