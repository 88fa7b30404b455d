package child

import (
	"strings"
	"testing"
)

func TestQuoteForBatch(t *testing.T) {
	for arg, want := range map[string]string{
		"-y":               `-y`,
		"@scope/pkg@1.2":   `@scope/pkg@1.2`,
		"":                 `""`,
		"two words":        `"two words"`,
		"a=b":              `"a=b"`,
		"https://x/?a&b|c": `"https://x/?a&b|c"`,
		`^(<!x!>)`:         `"^(<!x!>)"`,
		`{"k":"a&b"}`:      `"{""k"":""a&b""}"`,
		`C:\My Files\`:     `"C:\My Files\\"`,
		`a\\"b`:            `"a\\\\""b"`,
		"%PATH%":           `"%%cd:~,%PATH%%cd:~,%"`,
		"é":                `"é"`,
	} {
		if got := quoteForBatch(arg); got != want {
			t.Errorf("quoteForBatch(%q) = %s, want %s", arg, got, want)
		}
	}
}

func TestBatchCommandLine(t *testing.T) {
	got, err := batchCommandLine(`C:\Program Files\nodejs\npx.cmd`, []string{"-y", "a & b"})
	if want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\nodejs\npx.cmd" -y "a & b""`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := batchCommandLine("x.cmd", []string{"ok", "a\nb"}); err == nil || !strings.Contains(err.Error(), "argument 2") {
		t.Errorf("a line break: got %v, want an error that names argument 2", err)
	}
}
