package config

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mcplug/internal/jsonc"
)

const manualPath = "../../docs/configuration.md"

func readSchema(t *testing.T) *jsonschema.Schema {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(read(t, "../../docs/mcplug.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestTheManualAndTheSchemaHaveExactlyTheParsersKeys(t *testing.T) {
	manual, schema := read(t, manualPath), readSchema(t)
	for b, names := range map[block]struct{ heading, definition string }{
		topBlock:      {"Top level", ""},
		serverBlock:   {"`server`", "server"},
		authBlock:     {"`server.auth`", "auth"},
		logBlock:      {"`server.log`", "log"},
		entryBlock:    {"An entry of `mcpServers`", "entry"},
		oauthBlock:    {"An entry's `oauth`", "oauth"},
		policyBlock:   {"An entry's `policy`", "policy"},
		endpointBlock: {"A member of `endpoints`", "endpoint"},
	} {
		want := slices.Sorted(slices.Values(b.keys()))
		_, section, _ := strings.Cut(manual, "# "+names.heading+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		var documented []string
		for _, row := range regexp.MustCompile("(?m)^\\| `([^|]*)` \\|").FindAllStringSubmatch(section, -1) {
			documented = append(documented, strings.Split(row[1], "`, `")...)
		}
		if slices.Sort(documented); !slices.Equal(documented, want) {
			t.Errorf("the manual gives %s the keys\n%v, want\n%v", b, documented, want)
		}
		object := schema
		if names.definition != "" {
			object = schema.Definitions[names.definition]
		}
		if got := slices.Sorted(maps.Keys(object.Properties)); !slices.Equal(got, want) {
			t.Errorf("the schema gives %s the keys\n%v, want\n%v", b, got, want)
		}
	}
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	schema, err := readSchema(t).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(read(t, manualPath), "```jsonc\n")
	example, _, _ = strings.Cut(example, "```")
	samples := map[string]bool{
		everything: true, string(starter): true, example: true,
		inEntry(``): false, inServer(`"atuh": {}`): false, inServer(`"max_tool_name": 15`): false, inServer(`"transport": "tcp"`): false,
		inEntry(`"command": "x", "callTimeout": "5"`): false, inEntry(`"command": "x", "roots": "/p"`): false,
	}
	for _, name := range Adapters() {
		samples[inEntry(`"disabled": true, "adapter": "`+name+`"`)] = true
	}
	for text, valid := range samples {
		doc, err := jsonc.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var value map[string]any
		if err := json.Unmarshal(doc.Root.JSON(), &value); err != nil {
			t.Fatal(err)
		}
		_, byParser := Parse("c.json", []byte(text))
		if bySchema := schema.Validate(value); (byParser == nil) != valid || (bySchema == nil) != valid {
			t.Errorf("%s\nthe parser says %v\nthe schema says %v", text, byParser, bySchema)
		}
	}
}
