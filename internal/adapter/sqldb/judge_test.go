package sqldb_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqldb"
	"mcplug/internal/adapter/sqldb/mysql"
	"mcplug/internal/adapter/sqldb/postgres"
	"mcplug/internal/adapter/sqldb/sqlserver"
	"mcplug/internal/config"
	"mcplug/internal/glob"
)

func marshal(t testing.TB, v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSubjects(t *testing.T) {
	judge := newSQLite(t, "app.db").open(t, config.Write).Instance
	for _, c := range []struct{ tool, arguments, want string }{
		{"query", `{"sql":"SELECT 1; DELETE FROM t WHERE id = 1; DROP TABLE t;"}`, "SELECT 1|DELETE FROM t WHERE id = 1 writes|DROP TABLE t writes refused|"},
		{"query", `{"sql":"SELECT ?, ?","params":[ "\u0061" , 9007199254740993 ]}`, `SELECT ?, ? -- params: ["a",9007199254740993]|`},
		{"explain_query", `{"sql":"DELETE FROM t"}`, "explain_query DELETE FROM t|"},
		{"sample_table", `{"limit":3,"table":"main.t"}`, `sample_table {"schema":"main","table":"t","limit":3}|`},
		{"list_tables", `{}`, "list_tables {}|"},
		{"query", `{"sql":"SELECT 1","SQL":"DROP TABLE t"}`, "unknown argument"},
		{"query", `{"sql":"SELECT 1","sql":"DROP TABLE t"}`, "duplicate"},
		{"query", `{"sql":"DELETE FROM t\u0000 WHERE id = 1"}`, "NUL"},
		{"query", `{}`, "no statement"},
		{"query", `{"sql":"SELECT ?; SELECT ?","params":[1,2]}`, "one statement"},
		{"query", `{"sql":"SELECT 1","timeout":30000}`, "in seconds"},
		{"query", `{"sql":"SELECT 1","limit":-1}`, "positive"},
		{"describe_table", `{}`, "table is required"},
		{"search_schema", `{}`, "text is required"},
	} {
		subjects, err := judge.Judge(c.tool, []byte(c.arguments))
		var got strings.Builder
		for _, s := range subjects {
			got.WriteString(s.Text)
			if s.Writes {
				got.WriteString(" writes")
			}
			if s.Refusal != "" {
				got.WriteString(" refused")
			}
			got.WriteString("|")
		}
		if got.String() != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %.80s: got %q, %v; want %q", c.tool, c.arguments, got.String(), err, c.want)
		}
	}
}

func TestNoToolGoesRoundADenyRule(t *testing.T) {
	judge := newSQLite(t, "app.db").open(t, "").Instance
	for _, c := range []struct{ rule, tool, arguments string }{
		{"DROP *", "query", `{"sql":"/* c */ drop table t"}`},
		{"SELECT * WHERE id = \\?", "query", `{"sql":"SELECT a FROM t WHERE id = ?","params":[1]}`},
		{"*secrets*", "sample_table", `{"table":"SECRETS"}`},
		{"*secrets*", "describe_table", `{"table":"Secr\u0065ts"}`},
		{"*secrets*", "list_relationships", `{"table":"SECRETS"}`},
		{"*main.secrets*", "describe_table", `{"schema":"main","table":"secrets"}`},
		{"SELECT * FROM secrets", "sample_table", `{"schema":"main","table":"Secrets"}`},
		{"* from main.secrets*", "sample_table", `{"schema":"main","table":"secrets"}`},
		{`*"secrets"*`, "sample_table", `{"table":"secrets"}`},
		{"SELECT * FROM secrets*", "explain_query", `{"sql":"select a from secrets"}`},
		{"SELECT * FROM secrets*", "query", `{"sql":"select a from secrets"}`},
	} {
		rule, _ := glob.Parse(c.rule)
		subjects, err := judge.Judge(c.tool, []byte(c.arguments))
		// The gate matches deny rules in any letter case.
		denied := func(text string) bool { return rule.Folded().Match(glob.Fold(text)) }
		if err != nil || !slices.ContainsFunc(append(subjects[0].Aliases, subjects[0].Text), denied) {
			t.Errorf("%s misses %s %s: %+v, %v", c.rule, c.tool, c.arguments, subjects, err)
		}
	}
}

func TestToolsDescribeThemselves(t *testing.T) {
	e := newSQLite(t, "app.db")
	full := e.open(t, config.Full)
	succeeds(t, full.Call("query", args{"sql": strings.Join(fixture, ";")}))
	equal(t, full.Request("tools/list", `{}`).Get(`result.tools.#(annotations.readOnlyHint!=true)#.name`).Raw, `["query"]`)

	c := e.open(t, "")
	equal(t, strings.Contains(c.Instructions, "SQLite") && strings.Contains(c.Instructions, "read-only"), true)
	calls := map[string]args{
		"query": {"sql": "SELECT 1; SELECT * FROM t", "limit": 1, "timeout": 5}, "explain_query": {"sql": "SELECT ?", "params": []any{nil}},
		"list_tables": {}, "list_relationships": {}, "search_schema": {"text": "t"},
		"describe_table": {"table": "t"}, "sample_table": {"table": "t"},
	}
	tools := c.Request("tools/list", `{}`).Get("result.tools").Array()
	equal(t, len(tools), len(calls))
	for _, tool := range tools {
		name := tool.Get("name").Str
		equal(t, tool.Get("annotations.readOnlyHint").Bool(), true)
		conforms(t, tool.Get("inputSchema").Raw, marshal(t, calls[name]))
		conforms(t, tool.Get("outputSchema").Raw, []byte(succeeds(t, c.Call(name, calls[name])).Text))
	}
}

func conforms(t *testing.T, schemaText string, data []byte) {
	var schema jsonschema.Schema
	var value any
	equal(t, json.Unmarshal([]byte(schemaText), &schema), nil)
	equal(t, json.Unmarshal(data, &value), nil)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, resolved.Validate(value), nil)
}

func TestBadDSNsKeepTheirPasswords(t *testing.T) {
	for _, c := range []struct {
		dialect sqldb.Dialect
		dsns    []string
	}{
		{postgres.Dialect, []string{"host=127.0.0.1 port=1 password=hunter two", "host=127.0.0.1 port=1 password='hunter", "host=127.0.0.1 password=hunter port=x"}},
		{mysql.Dialect, []string{"u:hunter/two@tcp(127.0.0.1:1)", "u:hunter@tcp(127.0.0.1:1)/db", "u:hunter(x)/db"}},
		{sqlserver.Dialect, []string{"server=127.0.0.1;port=x;password=hunter", "odbc:password={hunter", "u:hunter@127.0.0.1"}},
	} {
		for _, rest := range []string{
			"u:hunter@127.0.0.1:1/db", "u:hunter@127.0.0.1:x/db", "u:hunter%zz@127.0.0.1:1/db", "u:hunter@127.0.0.1:1/db?sslmode=two&encrypt=two",
			"127.0.0.1:1/hunter@127.0.0.1:1/db", "u:hunter#two@127.0.0.1:1/db", "u:hunter?two@127.0.0.1:1/db", "u:p@127.0.0.1:1/hunter@127.0.0.1:1/db",
		} {
			c.dsns = append(c.dsns, c.dialect.Name+"://"+rest)
		}
		for _, dsn := range c.dsns {
			if _, err := c.dialect.Kind().Open(t.Context(), adapter.Options{DSN: dsn}); err == nil || strings.Contains(err.Error(), "hunter") {
				t.Errorf("%s: %v", dsn, err)
			}
		}
	}
}
