package config

import "testing"

func TestHint(t *testing.T) {
	const unchanged = "`plug secret set a`, `plug ls -h`, `plug init -path b`, `plug ls -config b`, `plugin`, plug ls"
	usual, err := DefaultPath()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"", "run `plug ls`", "run `plug ls`"},
		{usual, "run `plug ls`", "run `plug ls`"},
		{"a.json", "start `plug`, then `plug login x`", "start `plug -config a.json`, then `plug login x -config a.json`"},
		{"/zoe's $dir/a.json", "`plug token`", "`plug token -config '/zoe'\\''s $dir/a.json'`"},
		{"a.json", unchanged, unchanged},
	} {
		if got := Hint(c[0], c[1]); got != c[2] {
			t.Errorf("Hint(%q, %q) = %q", c[0], c[1], got)
		}
	}
}
