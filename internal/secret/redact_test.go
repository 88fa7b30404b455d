package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data[1 : len(data)-1])
}

func allEscaped(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&b, `\u%04X`, unit)
	}
	return b.String()
}

var spellers = []func(string) string{
	func(s string) string { return s },
	quoted,
	allEscaped,
	url.QueryEscape,
	url.PathEscape,
	func(s string) string { return strings.ReplaceAll(quoted(s), "/", `\/`) },
	func(s string) string { return quoted(quoted(s)) },
	func(s string) string { return quoted(quoted(allEscaped(s))) },
	func(s string) string { return quoted(url.PathEscape(s)) },
}

func TestNoSpellingOrCutLeavesASecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "k" + rapid.StringOfN(rapid.RuneFrom([]rune("aZ9 +/%41\\n\"&<\né😀")), 2, 20, -1).Draw(t, "value") + "k"
		spelled := rapid.SampledFrom(spellers).Draw(t, "spelling")(value)
		var r Redactor
		r.Add(value)
		const before, after = `one\t50% `, ` two\n`
		text := before + spelled + after
		if got := r.Redact(text); got != before+Mask+after {
			t.Fatalf("Redact(%q) = %q", text, got)
		}
		limit := len(before) + rapid.IntRange(1, len(spelled)).Draw(t, "cut")
		if got := r.RedactBody(text[:min(len(text), limit+r.Reach())], limit); got != before+Mask {
			t.Fatalf("%q cut at %d = %q", text, limit, got)
		}
	})
}

func TestRedact(t *testing.T) {
	var r Redactor
	r.Add("abcdef", "defghi", "", "1", "from-a-file\n", "gone")
	r.Forget("gone")
	if got, want := r.Redact("1 abcdefghi from-a-file gone"), "1 [redacted] [redacted] gone"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedactBodyMasksNamedValues(t *testing.T) {
	for text, want := range map[string]string{
		`{"user":"ann","password":"a\"b\\","max_tokens":5}`:   `{"user":"ann","password":"#","max_tokens":5}`,
		`{"apiKey" : 12345, "token":null,"secret":""}`:        `{"apiKey" : "#", "token":null,"secret":""}`,
		`{"credentials":{"a":["}"]},"b":"\n"}`:                `{"credentials":"#","b":"\n"}`,
		`{"text":"{\n \"token\": \"abc\",\"otp\":12}"}`:       `{"text":"{\n \"token\": \"#\",\"otp\":\"#\"}"}`,
		`{"pass\u0077ord":"abc"}`:                             `{"pass\u0077ord":"#"}`,
		`{"password":"cut sho`:                                `{"password":"#`,
		`{"text":"PWD=/a\nTOKEN=abc\nDB_PASS=\"x\"\nN=1"}`:    `{"text":"PWD=/a\nTOKEN=#\nDB_PASS=\"#\"\nN=1"}`,
		`{"url":"https://a/?api_key=abc&q=1"}`:                `{"url":"https://a/?api_key=#&q=1"}`,
		`{"command":"TOKEN=x;rm a"}`:                          `{"command":"TOKEN=#;rm a"}`,
		`{"text":"aws_secret_access_key = a/b\nregion = eu"}`: `{"text":"aws_secret_access_key = #\nregion = eu"}`,
		`{"text":"api_key = \"abc\"\nif token == nil"}`:       `{"text":"api_key = \"#\"\nif token == nil"}`,
		`{"text":"db:\n  password: abc\n  user: ann"}`:        `{"text":"db:\n  password: #\n  user: ann"}`,
		`{"command":"curl -H 'Authorization: Bearer abc' a"}`: `{"command":"curl -H 'Authorization: Bearer #' a"}`,
		`{"text":"the password: unknown","progressToken":1}`:  `{"text":"the password: unknown","progressToken":1}`,
	} {
		if got := (*Redactor)(nil).RedactBody(text, len(text)); got != strings.ReplaceAll(want, "#", Mask) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestRedactorIsConcurrent(t *testing.T) {
	var (
		r  Redactor
		wg sync.WaitGroup
	)
	for i := range 20 {
		wg.Go(func() {
			value := fmt.Sprintf("value-%02d", i)
			r.Add(value)
			if got := r.Redact(value); got != Mask {
				t.Errorf("got %q", got)
			}
		})
	}
	wg.Wait()
}

func FuzzRedactBody(f *testing.F) {
	f.Add(`{"token":{"a":"\ud83d\ude00%41"},"b":"key=\"hunter2\\"}`, 30)
	var r Redactor
	r.Add("hunter2", "\xa9\xa9é😀")
	f.Fuzz(func(t *testing.T, text string, limit int) {
		if got := r.RedactBody(text, max(limit, 0)); strings.Contains(got, "hunter2") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
