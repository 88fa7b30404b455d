package console

import (
	"slices"
	"strings"
	"testing"
)

func TestResultsAreDrawnByKind(t *testing.T) {
	for content, want := range map[string]string{
		`"content":[{"type":"text","text":"{\"n\":12345678901234567890}"}]`:                          "&#34;n&#34;: 12345678901234567890",
		`"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]`:                          `<img src="data:image/png;base64,AAAA"`,
		`"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]`:                          `<audio controls src="data:audio/wav;base64,AAAA"`,
		`"content":[{"type":"image","mimeType":"text/html","data":"AAAA"}]`:                          "3 bytes of text/html",
		`"content":[{"type":"image","mimeType":"image/png","data":"\" onload=\""}]`:                  "not base64",
		`"content":[{"type":"resource","resource":{"uri":"file:///a","text":"inside"}}]`:             `file:///a</small></figcaption><div class="copyable"><pre tabindex="0">inside<`,
		`"content":[{"type":"resource_link","uri":"javascript:x"}]`:                                  "<small>javascript:x</small>",
		`"structuredContent":{"columns":["a","b"],"rows":[[1.10,null]]}`:                             `<td class="number">1.10</td><td class="null">null</td>`,
		`"structuredContent":{"columns":["a","b"],"rows":[[1]]}`:                                     "Structured content",
		`"content":[` + strings.Repeat(`{"text":""},`, maxBlocks+6) + `{"text":""}],"isError":false`: "7 more pieces",
		`"content":[{"text":"` + strings.Repeat("x", maxShown+5) + `"}]`:                             "and 5 more bytes",
	} {
		page, err := render("result", newResult(`{"result":{`+content+`}}`, 0))
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%.80s: %v: %q is not in %.600s", content, err, want, page)
		}
	}
}

func TestAFormOpensOnlyIfItHoldsTheArgumentsExactly(t *testing.T) {
	const definition = `{"inputSchema":{"properties":{"s":{"anyOf":[{"type":"string"},{"type":"null"}]},"n":{"type":"integer"},"e":{"enum":["a",2]},"b":{"type":"boolean"}}}}`
	for arguments, fits := range map[string]bool{
		`{}`: true, `{"s":"two\nlines","n":12345678901234567890,"e":2,"b":false}`: true,
		`{"s":""}`: false, `{"s":null}`: false, `{"s":"a\r\nb"}`: false, `{"e":"c"}`: false, `{"other":1}`: false,
	} {
		if form := newSchemaForm([]byte(definition), []byte(arguments)); form.Fits != fits || len(form.Fields) != 4 {
			t.Errorf("%s gave %+v", arguments, form)
		}
	}
}

func FuzzPeersJSON(f *testing.F) {
	f.Add(`{"inputSchema":{"required":["a"],"properties":{"a":{"type":["string",1],"enum":{}}}},"result":{"content":[7],"structuredContent":{"columns":[1],"rows":[[{}]]}}}`)
	f.Add(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))
	f.Fuzz(func(t *testing.T, text string) {
		page, err := render("result", newResult(text, 0))
		for _, field := range newSchemaForm([]byte(text), []byte(text)).Fields {
			if _, err := render("argument", field); err != nil {
				t.Fatal(err)
			}
		}
		if err != nil || strings.Contains(string(page), "<script") || len(page) > 4096+400*len(text) {
			t.Fatalf("%v: %d bytes: %.400s", err, len(page), page)
		}
	})
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`two "words"`, `C:\it's`)
	f.Fuzz(func(t *testing.T, a, b string) {
		_, _ = splitCommand(a + b)
		quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'" }
		if words, err := splitCommand(quote(a) + " \t" + quote(b)); err != nil || !slices.Equal(words, []string{a, b}) {
			t.Errorf("got %q, %v", words, err)
		}
	})
}
