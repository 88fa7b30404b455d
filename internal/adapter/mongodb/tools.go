package mongodb

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mongodb.org/mongo-driver/v2/bson"

	"mcplug/internal/adapter"
	"mcplug/internal/build"
	"mcplug/internal/config"
)

type effect int

const (
	reads effect = iota
	adds
	// changes is the effect of a tool that takes a filter.
	changes
)

type tool struct {
	name, description string
	effect            effect
	parameters        []parameter
	// output is the properties of the result's schema.
	output string
	run    func(*instance, context.Context, *request) ([]byte, error)
}

type parameter struct {
	name        string
	kind        kind
	description string
	required    bool
}

// A kind is a sort of argument: its schema, and the check that matches it.
type kind struct {
	schema, description string
	holds               func(bson.RawValue) bool
}

var tools = sync.OnceValue(func() []tool {
	isObject := func(v bson.RawValue) bool { return v.Type == bson.TypeEmbeddedDocument }
	isObjects := func(v bson.RawValue) bool {
		return v.Type == bson.TypeArray && !anyMember(v, func(v bson.RawValue) bool { return !isObject(v) })
	}
	var (
		object  = kind{`"type":"object"`, "an object", isObject}
		objects = kind{`"type":"array","items":{"type":"object"}`, "an array of objects", isObjects}
		either  = kind{`"anyOf":[{` + object.schema + `},{` + objects.schema + `}]`, "an object or an array of objects",
			func(v bson.RawValue) bool { return isObject(v) || isObjects(v) }}
		flag = kind{`"type":"boolean"`, "true or false", func(v bson.RawValue) bool { return v.Type == bson.TypeBoolean }}
		name = kind{`"type":"string"`, "a name", func(v bson.RawValue) bool {
			text, _ := v.StringValueOK()
			return text != "" && len(text) <= 255
		}}
		number = kind{`"type":"number","minimum":0`, "a number that is not negative", func(v bson.RawValue) bool {
			n, ok := v.AsFloat64OK()
			return ok && n >= 0
		}}
		whole = kind{`"type":"integer","minimum":0`, "a whole number that is not negative", func(v bson.RawValue) bool {
			n, _ := v.AsFloat64OK()
			return number.holds(v) && n <= maxSafeInteger && n == float64(int64(n))
		}}

		database   = parameter{"database", name, "The connection's own by default.", false}
		collection = parameter{"collection", name, "", true}
		filter     = parameter{"filter", object, "A query; every document by default.", false}
		picked     = parameter{"filter", object, "A query that picks the documents by their fields.", true}
		limit      = parameter{"limit", whole, "Most documents to return.", false}
		timeout    = parameter{"timeout", number, "Seconds: 30 by default, at most 600.", false}
	)
	list := func(key string) string {
		return `"` + key + `":{` + objects.schema + `},"count":{"type":"integer"},"truncated":{"type":"string"}`
	}
	return []tool{
		{"list_databases", "List the databases that this login may use.", reads, nil, list("databases"), (*instance).listDatabases},
		{"list_collections", "List a database's collections and views.", reads, []parameter{database}, list("collections"), (*instance).listCollections},
		{
			"describe_collection", "Show a collection's fields and their types, from its first documents, and its indexes, validator and size.",
			reads, []parameter{database, collection},
			`"type":{"type":"string"},"options":{"type":"object"},"estimatedCount":{"type":"integer"},"indexes":{` + objects.schema + `},` +
				`"sampled":{"type":"integer"},"fields":{"type":"object","description":"For each path, how often each type was seen."},"truncated":{"type":"string"}`,
			(*instance).describe,
		},
		{
			"find", "Return the documents that match a filter.", reads,
			[]parameter{
				database, collection, filter, {"projection", object, "", false}, {"sort", object, "Keys apply in their order.", false},
				{"skip", whole, "", false}, limit, timeout,
			},
			list("documents"), (*instance).find,
		},
		{"count", "Count the documents that match a filter.", reads, []parameter{database, collection, filter, timeout}, `"count":{"type":"integer"}`, (*instance).count},
		{
			"aggregate", "Run an aggregation pipeline that only reads.", reads,
			[]parameter{database, collection, {"pipeline", objects, "", true}, limit, timeout}, list("documents"), (*instance).aggregate,
		},
		{
			"insert_one", "Insert one document.", adds, []parameter{database, collection, {"document", object, "", true}, timeout},
			`"insertedId":{"description":"Its _id."}`, (*instance).insertOne,
		},
		{
			"update_many", "Update every document that matches a filter.", changes,
			[]parameter{
				database, collection, picked, {"update", either, "Update operators such as $set, or a pipeline.", true},
				{"array_filters", objects, "Conditions for $[name] in the update.", false}, {"upsert", flag, "Insert if nothing matches.", false}, timeout,
			},
			`"matched":{"type":"integer"},"modified":{"type":"integer"},"upsertedId":{"description":"The _id, if one was inserted."}`, (*instance).updateMany,
		},
		{
			"delete_many", "Delete every document that matches a filter.", changes, []parameter{database, collection, picked, timeout},
			`"deleted":{"type":"integer"}`, (*instance).deleteMany,
		},
	}
})

func (t *tool) inputSchema() jsontext.Value {
	var properties, required []string
	for _, p := range t.parameters {
		schema := p.kind.schema
		if p.description != "" {
			schema += fmt.Sprintf(`,"description":%q`, p.description)
		}
		properties = append(properties, fmt.Sprintf("%q:{%s}", p.name, schema))
		if p.required {
			required = append(required, `"`+p.name+`"`)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(required, ","))
}

func (m *instance) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: Kind.Name, Version: build.Version}, &mcp.ServerOptions{Instructions: m.instructions()})
	for _, t := range tools() {
		description := t.description
		if t.effect != reads && m.mode == config.ReadOnly {
			description += " The mode is read-only, so this needs the owner's rule or approval."
		}
		server.AddTool(&mcp.Tool{
			Name:         t.name,
			Description:  description,
			InputSchema:  t.inputSchema(),
			OutputSchema: jsontext.Value(`{"type":"object","properties":{` + t.output + `}}`),
			Annotations:  &mcp.ToolAnnotations{ReadOnlyHint: t.effect == reads, DestructiveHint: new(t.effect == changes), OpenWorldHint: new(false)},
		}, adapter.Handler(m.call))
	}
	return server
}

func (m *instance) instructions() string {
	text := `MongoDB. Arguments and results are Extended JSON: {"$oid":"…"}, {"$date":"2025-01-31T00:00:00Z"}, {"$numberLong":"…"}, {"$numberDecimal":"…"}. `
	if m.database != "" {
		text += fmt.Sprintf("The default database is %q. ", m.database)
	}
	text += fmt.Sprintf("A read returns at most %d documents and %d MiB, and says so if it was cut. Policy: the mode is %s. ", m.maxRows, maxBytes>>20, m.mode)
	switch m.mode {
	case config.Full:
		text += "Any insert, update or delete runs. "
	case config.Write:
		text += "Inserts run, and so do updates and deletes whose filter picks documents by their fields. Other writes, "
	default:
		text += "Inserts, updates, deletes, "
	}
	return text + "$where, $function, $accumulator, $out, $merge and unknown operators need the owner's rule or approval."
}
