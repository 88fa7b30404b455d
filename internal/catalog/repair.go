package catalog

import (
	"bytes"

	"mcplug/internal/wire"
)

// This file mends the faults for which a client would reject a whole list, and
// with it every other server's part.

// dropNulls leaves out the optional members that a server wrote as null.
func dropNulls(definition *wire.Object) {
	drop := func(o *wire.Object, optional ...string) {
		for _, name := range optional {
			if bytes.Equal(o.Get(name), wire.Null) {
				o.Delete(name)
			}
		}
	}
	drop(definition, "title", "description", "icons", "annotations", "_meta", "outputSchema", "execution", "arguments", "mimeType", "size")
	drop(definition.Child("annotations"), "title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "audience", "priority", "lastModified")
}

// repair mends a tool's schemas.
func repair(definition *wire.Object) *wire.Object {
	input := rename(definition.Ensure("inputSchema"), "type", "object")
	for _, schema := range []*wire.Object{input, definition.Child("outputSchema")} {
		if !bytes.HasPrefix(schema.Get("required"), []byte("[")) {
			schema.Delete("required")
		}
		switch raw := schema.Get("properties"); {
		case !bytes.HasPrefix(raw, []byte("{")):
			schema.Delete("properties")
		case bytes.Contains(raw, []byte(":true")) || bytes.Contains(raw, []byte(":false")):
			spellOut(schema.Child("properties"))
		}
	}
	return definition
}

// spellOut writes the schemas true and false as the objects that mean the same.
func spellOut(properties *wire.Object) {
	for _, name := range properties.Names() {
		switch string(properties.Get(name)) {
		case "true":
			properties.Set(name, wire.Empty)
		case "false":
			properties.Set(name, []byte(`{"not":{}}`))
		}
	}
}
