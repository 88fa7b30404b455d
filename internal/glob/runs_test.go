package glob

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sequences returns every string of at most n parts.
func sequences(n int, parts ...string) (all [][]string) {
	all = [][]string{nil}
	for i := 0; len(all[i]) < n; i++ {
		for _, part := range parts {
			all = append(all, append(slices.Clone(all[i]), part))
		}
	}
	return all
}

// TestShortcutsAgreeWithRegexp tries every short pattern on every short text.
func TestShortcutsAgreeWithRegexp(t *testing.T) {
	meanings := map[string]string{"*": ".*", "?": ".", `\*`: `\*`, "a": "a", "Ⱥ": "Ⱥ"} // Ⱥ grows when folded
	texts := sequences(4, "a", "Ⱥ", "*")
	for _, parts := range sequences(5, "*", "?", `\*`, "a", "Ⱥ")[1:] {
		var expr strings.Builder
		for _, part := range parts {
			expr.WriteString(meanings[part])
		}
		re, p := regexp.MustCompile("^"+expr.String()+"$"), compile(strings.Join(parts, ""))
		if p.Wild() != strings.Contains(expr.String(), ".") {
			t.Fatalf("%s: Wild is %v", p, p.Wild())
		}
		for _, letters := range texts {
			text := strings.Join(letters, "")
			want := re.MatchString(text)
			if p.Match(text) != want || p.Folded().Match(Fold(strings.ToUpper(text))) != want {
				t.Fatalf("%s on %q: want %v", p, text, want)
			}
			for i := range text {
				if want && !p.Extends(text[:i]) {
					t.Fatalf("%s matches %q but does not extend %q", p, text, text[:i])
				}
			}
		}
	}
}
