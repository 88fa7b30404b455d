package search

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func lines(t testing.TB, name string) []string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

func realTools(t testing.TB) (docs []Doc) {
	for _, line := range lines(t, "tools.jsonl") {
		docs = append(docs, Describe(gjson.Get(line, "name").Str, []byte(line)))
	}
	return docs
}

// TestRecall counts the queries with a right tool among their first five results.
func TestRecall(t *testing.T) {
	docs := realTools(t)
	ix := New(docs)
	for set, least := range map[string]int{"tuning": 41, "heldout": 41} {
		queries, hits := lines(t, set+".tsv"), 0
		for _, line := range queries {
			query, right, _ := strings.Cut(line, "\t")
			if slices.ContainsFunc(ix.Find(query, 5), func(i int) bool { return slices.Contains(strings.Fields(right), docs[i].Name) }) {
				hits++
			} else if set == "tuning" { // held-out misses stay unread
				t.Logf("missed %q", query)
			}
		}
		t.Logf("%s: %d of %d queries, over %d tools", set, hits, len(queries), len(docs))
		if hits < least {
			t.Errorf("%s: recall fell below %d", set, least)
		}
	}
}

func TestFind(t *testing.T) {
	docs := realTools(t)
	ix := New(docs)
	for i, doc := range docs {
		if got := ix.Find(doc.Name, 1); !slices.Equal(got, []int{i}) {
			t.Errorf("%s found %v", doc.Name, got)
		}
	}
	if all := ix.Find("create file", 1000); len(all) < 10 || !slices.Equal(ix.Find("create file", 3), all[:3]) {
		t.Errorf("a limit changed the order of %v", all)
	}
	for _, got := range [][]int{
		ix.Find("", 5), ix.Find("the", 5), ix.Find("zzzz\xff", 5), ix.Find("file", 0), ix.Find("file", -1), New(nil).Find("file", 5),
	} {
		if len(got) > 0 {
			t.Errorf("got %v, want nothing", got)
		}
	}
}

func TestWordFormsMeet(t *testing.T) {
	for query, text := range map[string]string{
		"read": "readFile", "server": "HTTPServer", "github": "GitHub", "url": "getURLs", "sum": "get-sum",
		"directory": "directories", "create": "creating", "deletion": "deleted", "run": "running", "branch": "branches",
		"address": "addresses", "status": "statuses", "fill": "filling", "add": "added", "文件": "读取文件内容", "ÉCRIRE": "écrire",
	} {
		if got := New([]Doc{{Name: "x"}, {Name: "y", Description: text}}).Find(query, 5); !slices.Equal(got, []int{1}) {
			t.Errorf("%q did not find %q", query, text)
		}
	}
}

func TestDefinitions(t *testing.T) {
	for name, definition := range map[string]string{FindTools: FindToolsDefinition, CallTool: CallToolDefinition} {
		var tool mcp.Tool
		if err := json.Unmarshal([]byte(definition), &tool); err != nil || tool.Name != name {
			t.Fatal(name, err)
		}
		// The SDK panics on a schema that it cannot use.
		mcp.AddTool[map[string]any, any](mcp.NewServer(&mcp.Implementation{Name: "t"}, nil), &tool, nil)
	}
}

func TestParse(t *testing.T) {
	for in, want := range map[string]string{
		`{"name":"t"}`: "t {}", `{"name":"t","arguments":null}`: "t {}",
		`{"arguments":{"n": 9007199254740993},"n\u0061me":"\u0074"}`: `t {"n": 9007199254740993}`,
		`{}`: "needs", `{"name":1}`: "needs", `{"name":"t","name":"u"}`: "takes one", `{"name":"t","path":"x"}`: "inside",
		`{"name":"t","arguments":"{}"}`: "must be a JSON object",
	} {
		name, inner, err := ParseCall([]byte(in))
		if got := name + " " + string(inner); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", in, got, err, want)
		}
	}
	for in, want := range map[string]int{`{"query":"q"}`: 8, `{"query":"q","limit":3.0}`: 3, `{"query":"q","limit":1e9}`: 50, `{}`: 0, `{"query":1}`: 0} {
		if _, limit, err := ParseFind([]byte(in)); limit != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v; want %d", in, limit, err, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("readHTTPFiles 文件\xff", "reading")
	f.Fuzz(func(t *testing.T, text, query string) {
		if got := New([]Doc{{Name: text, Description: query}}).Find(query, 2); len(got) > 1 {
			t.Errorf("got %v from one tool", got)
		}
	})
}

func BenchmarkFiveThousandTools(b *testing.B) {
	var docs []Doc
	for tools := realTools(b); len(docs) < 5000; {
		doc := tools[len(docs)%len(tools)]
		doc.Name = fmt.Sprint("s", len(docs)/len(tools), doc.Name)
		docs = append(docs, doc)
	}
	b.Run("New", func(b *testing.B) {
		for b.Loop() {
			New(docs)
		}
	})
	b.Run("Find", func(b *testing.B) {
		ix := New(docs)
		for b.Loop() {
			ix.Find("create or get a list of files in a github repository page", maxLimit)
		}
	})
}
