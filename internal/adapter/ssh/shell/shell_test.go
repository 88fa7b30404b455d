package shell

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func lines(t testing.TB, name string) []string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// refusal is the first reason why text does more than inspect.
func refusal(text string) string {
	for _, c := range Classify(text) {
		if c.Reason != "" {
			return c.Reason
		}
	}
	return ""
}

func TestReads(t *testing.T) {
	for _, text := range append(lines(t, "reads.txt"), "ls \\\n  -l", "# note\nls\n\npwd\n") {
		if reason := refusal(text); reason != "" || len(Classify(text)) == 0 {
			t.Errorf("%s: %s", text, reason)
		}
	}
}

func TestChanges(t *testing.T) {
	for _, text := range append(lines(t, "changes.txt"),
		"ls\nrm x", "ls # \\\nrm x", "ls \r# ; rm x", "echo \"$\\\n(rm x)\"", "sort -\x00o f", "cat <<E\n$(rm x)\nE", `echo ""#; rm x`,
	) {
		if refusal(text) == "" {
			t.Errorf("%q passes as a read", text)
		}
	}
}

func TestEachCommandIsOneSubject(t *testing.T) {
	for text, want := range map[string][]string{
		"git  pull; rm x":            {"git pull", "rm x"},
		"a | b && c $(d `e`)":        {"a", "b", "c $(d `e`)", "d `e`", "e"},
		"git pull >f 2>&1 # note":    {"> f git pull 2>&1"},
		"A=1 git pull 2>/dev/null":   {"A=1 git pull 2> /dev/null"},
		"{ git pull; } >f":           {"> f { git pull; }", "git pull"},
		"psql <<E | wc\nselect 1\nE": {"<< E\nselect 1\nE psql", "wc"},
		"git pull $((x)); ls":        {"git pull $((x)); ls"},
		" # nothing\n":               nil,
	} {
		var got []string
		for _, c := range Classify(text) {
			got = append(got, c.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAliases(t *testing.T) {
	has := func(text, alias string) bool {
		return slices.ContainsFunc(Classify(text), func(c Command) bool { return c.Text == alias || slices.Contains(c.Aliases, alias) })
	}
	for _, text := range []string{
		`cd x && "rm" y`, `/bin/rm y`, `\rm 'y'`, `$'\x72m' y`, `A=1 rm y >f`, `sudo rm y`, `sudo -u root -- /bin/rm y`,
		`env A=1 nice -n 5 timeout -s KILL 5 rm y`, `sudo bash -ec 'cd x; rm y'`, `su - me -c "rm y"`, `eval rm y`, "sh <<E\nrm y\nE",
		`find . -exec rm y \;`, `echo $(rm y)`, `f() { rm y; }`, "rm y\n)", "rm y\r\n", `watch -n 1 rm y`,
	} {
		if !has(text, "rm y") {
			t.Errorf("%q hides rm y: %+v", text, Classify(text))
		}
	}
	if !has("git -C dir push", "git push") || !has("xargs -0 rm", "rm {}") || has("sudo grep rm y", "rm y") {
		t.Error("the wrong word was taken for the command")
	}
}

func TestPortable(t *testing.T) {
	for text, want := range map[string]bool{
		"ps aux | head 2>&1": true, "ls &>/dev/null rm x": false, `echo $'\'; rm x #'`: false, "[[ a > b ]]": false, "cat <(ls)": false,
	} {
		if Portable(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func oversized() []string {
	texts := []string{strings.Repeat("a", MaxLength+1), "echo " + strings.Repeat("$(echo ", 60) + strings.Repeat(")", 60)}
	for _, unit := range []string{"(", "( ", "$(", "{ ", "${a:-", `"$(`, "$((", "if ", "time ", "a|", "a&&", "a;", "sudo ", "eval ", "<("} {
		texts = append(texts, strings.Repeat(unit, (MaxLength-1)/len(unit))+"a")
	}
	return append(texts, "[[ "+strings.Repeat("! ", 30000)+"a ]]", "find "+strings.Repeat("-exec find ", 5000))
}

func TestLimits(t *testing.T) {
	for _, text := range oversized() {
		if got := Classify(text); len(got) != 1 || !got[0].Unparsed {
			t.Errorf("%.20q… gives %d commands", text, len(got))
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, text := range slices.Concat(lines(f, "reads.txt"), lines(f, "changes.txt")) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Portable(text)
		for _, c := range Classify(text) {
			if c.Opaque && c.Reason == "" || c.Unparsed && !c.Opaque {
				t.Errorf("%+v", c)
			}
		}
		if refusal(text+"\nrm x") == "" && !strings.HasSuffix(text, `\`) {
			t.Error("a command after it goes unseen")
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	for b.Loop() {
		Classify("journalctl -u nginx --since '1 hour ago' | grep -i error | sort | uniq -c | head")
	}
}

func BenchmarkOversized(b *testing.B) {
	for _, text := range oversized() {
		b.Run(text[:8], func(b *testing.B) {
			for b.Loop() {
				Classify(text)
			}
		})
	}
}
