package jsonc

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Doc {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "line 1, column 1: the text is empty",
		"{\n \"é\": 1 \"b\": 2}":    "line 2, column 9: invalid character '\"' after object value (expecting ',' or '}'); is a comma missing",
		`{"a": "C:\Users\hunter2"}`: `line 1, column 7: this string has a line break or a lone backslash`,
		`{"a": hunter2}`:            "line 1, column 7: this is not a JSON value",
		"{\r\n\"a\": [":             "line 2, column 7: the text ends too early",
		`{“a”: 1}`:                  "use straight double quotes",
		"{\n\"é\": \"zo\xeb\"}":     "line 2, column 9: this is not UTF-8",
		`{'a': 1}`:                  "use straight double quotes",
		strings.Repeat("[", 1<<20):  "more than 200000",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q gave %v, want %q", text, err, want)
		}
	}
}

var edits = []struct{ name, text, path, value, want string }{
	{"into nothing", "{}\n", "a.b", `[1,2]`, "{\n  \"a\": {\n    \"b\": [1, 2]\n  }\n}\n"},
	{"after a comment", "{\n\t\"a\": 1 // one\n}", "b", `{"c":2}`, "{\n\t\"a\": 1, // one\n\t\"b\": {\n\t\t\"c\": 2\n\t}\n}"},
	{"trailing comma and CRLF", "{\r\n  \"a\": 1,\r\n}", "b", `2`, "{\r\n  \"a\": 1,\r\n  \"b\": 2,\r\n}"},
	{"only a comment", "{\n  // none\n}", "a", `1`, "{\n  // none\n  \"a\": 1\n}"},
	{"open comment", "{\n  \"a\": 1 /* x\n y */\n}", "b", `2`, "{\n  \"a\": 1,\n  \"b\": 2 /* x\n y */\n}"},
	{"minified", `{"a":{}}`, "a.b", `{"c": "<&>"}`, `{"a":{"b":{"c":"<&>"}}}`},
	{"null parent", `{"a": null}`, "a.b", `1`, `{"a": {"b": 1}}`},
	{"same value", `{"a": [ /* x */ "\u0041" ]}`, "a", `["A"]`, `{"a": [ /* x */ "\u0041" ]}`},
	{"merge", `{"a": {"x": 1 /* x */, "y": 2, "z": [1 /* 1 */, 2]}}`, "a", `{"x":3,"z":[1,3]}`, `{"a": {"x": 3 /* x */, "z": [1 /* 1 */, 3]}}`},
	{"reorder", `{"a": [1, 2]}`, "a", `[2,1]`, `{"a": [2, 1]}`},
	{"delete last", "{\n  \"a\": 1, // one\n  \"b\": {\n  }\n}", "b", "", "{\n  \"a\": 1 // one\n}"},
	{"delete first", "{\n  // a\n  \"a\": 1, // one\n  \"b\": 2\n}", "a", "", "{\n  // a\n  // one\n  \"b\": 2\n}"},
	{"delete inline", `{"a": 1, "b": 2, "c": 3}`, "b", "", `{"a": 1, "c": 3}`},
	{"delete repeated", "{\n  \"a\": 1,\n  \"a\": 2\n} // end", "a", "", "{} // end"},
}

func apply(d *Doc, path, value string) error {
	if value == "" {
		return d.Delete(strings.Split(path, ".")...)
	}
	return d.Set(strings.Split(path, "."), []byte(value))
}

func TestEdits(t *testing.T) {
	for _, c := range edits {
		d := parse(t, c.text)
		if err := apply(d, c.path, c.value); err != nil || string(d.Bytes()) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, d.Bytes(), err, c.want)
		}
	}
}

// FuzzEdit checks an edit against the same one made on decoded values, and
// that adding a key loses no comment.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(c.text, c.path, c.value)
	}
	comments := regexp.MustCompile(`/\*[a-z ]*\*/|//[a-z ]*`)
	decode := func(n *Node) (value any) {
		dec := json.NewDecoder(strings.NewReader(string(n.JSON())))
		dec.UseNumber()
		_ = dec.Decode(&value)
		return value
	}
	f.Fuzz(func(t *testing.T, text, path, value string) {
		path = strings.ToValidUTF8(path, "")
		keys := strings.Split(path, ".")
		d, err := Parse([]byte(text))
		given, valueErr := Parse([]byte(value))
		if err != nil || d.Root.Kind != Object || value != "" && valueErr != nil || len(keys) > 8 {
			return
		}
		want, isNew := decode(d.Root), d.Root.Get(keys...) == nil
		holder, _ := want.(map[string]any)
		for _, key := range keys[:len(keys)-1] {
			if holder != nil && holder[key] == nil && value != "" {
				holder[key] = map[string]any{}
			}
			holder, _ = holder[key].(map[string]any)
		}
		err = apply(d, path, value)
		switch last := keys[len(keys)-1]; {
		case value == "":
			delete(holder, last)
		case holder == nil && err != nil:
			return
		default:
			holder[last] = decode(given.Root)
		}
		if err != nil || !reflect.DeepEqual(decode(d.Root), want) {
			t.Fatalf("got %q, %v; want %v", d.Bytes(), err, want)
		}
		for _, comment := range comments.FindAllString(text, -1) {
			if isNew && !strings.Contains(string(d.Bytes()), strings.TrimSpace(comment)) {
				t.Errorf("lost %q from %q", comment, d.Bytes())
			}
		}
	})
}
