package sqldb

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/adapter"
	"mcplug/internal/build"
	"mcplug/internal/config"
)

// The pieces of the tools' schemas.
const (
	sqlProperty    = `"sql":{"type":"string"}`
	paramsProperty = `"params":{"type":"array","description":"Values for the placeholders, in order","items":{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"null"}]}}`
	schemaProperty = `"schema":{"type":"string"}`
	tableProperty  = `"table":{"type":"string","description":"Its name, without quotes"}`

	resultProperties = `"columns":{"type":"array","items":{"type":"string"}},` +
		`"rows":{"type":"array","description":"One array of values for each row"},` +
		`"rowCount":{"type":"integer"},"rowsAffected":{"type":"integer"},` +
		`"truncated":{"type":"string","description":"Why rows were left out, if any were"}`
	resultSchema   = `{"type":"object","properties":{` + resultProperties + `}}`
	querySchema    = `{"type":"object","properties":{` + resultProperties + `,"results":{"type":"array","description":"One result for each of several statements","items":` + resultSchema + `}}}`
	describeSchema = `{"type":"object","properties":{"columns":` + resultSchema + `,"indexes":` + resultSchema + `,"relationships":` + resultSchema + `}}`
)

func (db *database) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: db.Name, Title: db.Title, Version: build.Version}, &mcp.ServerOptions{
		Instructions: fmt.Sprintf("A %s database. %s Results hold at most %d rows. Decimals, dates and integers beyond 2^53 come as "+
			`strings, and binary values as {"hex":"…"}. No transaction, variable or temporary table outlives a call.`,
			db.Title, db.policyText(), db.maxRows),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
	add := func(name, description string, hints *mcp.ToolAnnotations, output, required string, properties ...string) {
		input := `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"additionalProperties":false`
		if required != "" {
			input += `,"required":["` + required + `"]`
		}
		server.AddTool(&mcp.Tool{
			Name: name, Description: description, Annotations: hints,
			InputSchema: json.RawMessage(input + "}"), OutputSchema: json.RawMessage(output),
		}, adapter.Handler(db.call))
	}

	queryHints := reads
	if db.mode != config.ReadOnly {
		queryHints = &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false)}
	}
	add("query", fmt.Sprintf("Run %s SQL, with placeholders as in (%s, %s). %s", db.Title, db.Placeholder(1), db.Placeholder(2), db.policyText()),
		queryHints, querySchema, "sql", sqlProperty, paramsProperty,
		fmt.Sprintf(`"limit":{"type":"integer","minimum":1,"description":"Most rows to return; %d by default and at most"}`, db.maxRows),
		fmt.Sprintf(`"timeout":{"type":"number","maximum":%.0f,"description":"Seconds; %.0f by default"}`, maxTimeout.Seconds(), defaultTimeout.Seconds()))
	add("explain_query", "Show the plan for one statement without running it.",
		reads, querySchema, "sql", sqlProperty, paramsProperty)
	add("list_tables", "List tables and views.",
		reads, resultSchema, "", schemaProperty)
	add("describe_table", "Show a table's columns, indexes and foreign keys.",
		reads, describeSchema, "table", tableProperty, schemaProperty)
	add("sample_table", "Show a table's first rows.",
		reads, resultSchema, "table", tableProperty, schemaProperty,
		fmt.Sprintf(`"limit":{"type":"integer","minimum":1,"description":"Rows; %d by default"}`, defaultSample))
	add("search_schema", "Find the tables and columns whose name or comment holds a text, in any case.",
		reads, resultSchema, "text", `"text":{"type":"string"}`, schemaProperty)
	add("list_relationships", "List foreign keys, one row for each column: all of them, or those from and to one table.",
		reads, resultSchema, "", tableProperty, schemaProperty)
	return server
}

func (db *database) policyText() string {
	switch db.mode {
	case config.Write:
		return "Reads run, as do INSERT, and UPDATE and DELETE with a real WHERE; anything else needs the owner's approval."
	case config.Full:
		return "Any statement runs, including those that destroy data."
	}
	return "It is read-only: a change, or a call of a function not known to be harmless, needs the owner's approval."
}
