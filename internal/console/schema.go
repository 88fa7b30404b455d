package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxFields is the size of the largest schema or choice that gets a form.
const maxFields = 200

// A schemaForm is a tool's arguments, as fields and as JSON.
type schemaForm struct {
	Fields []field
	JSON   string
	// Fits reports whether the fields say just what the JSON does.
	Fits bool
}

// A field is one property. Left empty, it is not sent.
type field struct {
	Name, Type, Help, Default string
	Required                  bool
	// Value and Choices are JSON, unless the field is for Text.
	Text    bool
	Value   string
	Choices []choice
}

type choice struct{ Value, Label string }

func newSchemaForm(definition, arguments []byte) schemaForm {
	schema := gjson.GetBytes(definition, "inputSchema")
	given, required := gjson.ParseBytes(arguments).Map(), schema.Get("required").Array()
	form := schemaForm{JSON: indented(string(arguments)), Fits: true}
	schema.Get("properties").ForEach(func(name, property gjson.Result) bool {
		f := newField(name.Str, property)
		f.Required = slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == f.Name })
		if value, ok := given[f.Name]; ok && f.fill(value) {
			delete(given, f.Name)
		}
		form.Fields = append(form.Fields, f)
		return len(form.Fields) < maxFields
	})
	form.Fits = len(given) == 0
	return form
}

func newField(name string, property gjson.Result) field {
	f := field{Name: name, Help: cmp.Or(property.Get("description").Str, property.Get("title").Str), Default: property.Get("default").String()}
	// An optional value is often written as a choice between its type and null.
	var types []string
	for _, option := range slices.Concat([]gjson.Result{property}, property.Get("anyOf").Array(), property.Get("oneOf").Array()) {
		for _, kind := range option.Get("type").Array() {
			if kind.Str != "null" && !slices.Contains(types, kind.Str) {
				types = append(types, kind.Str)
			}
		}
	}
	f.Type = cmp.Or(strings.Join(types, " or "), "JSON")
	values := property.Get("enum").Array()
	if f.Type == "boolean" && len(values) == 0 {
		values = gjson.Parse("[true,false]").Array()
	}
	if len(values) <= maxFields {
		for _, value := range values {
			f.Choices = append(f.Choices, choice{value.Raw, cmp.Or(value.Str, value.Raw)})
		}
	}
	f.Text = f.Type == "string" && f.Choices == nil
	return f
}

// fill reports whether the field can hold the value exactly.
func (f *field) fill(value gjson.Result) bool {
	switch {
	case f.Text:
		f.Value = value.Str
		return value.Str != "" && shown(value.Str) == value.Str
	case f.Choices != nil && !slices.ContainsFunc(f.Choices, func(c choice) bool { return c.Value == value.Raw }):
		return false
	}
	f.Value = value.Raw
	return true
}
