package sqldb

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"mcplug/internal/adapter"
	"mcplug/internal/policy"
)

const (
	defaultSample = 10
	// maxName is above every database's limit on an identifier, in bytes.
	maxName = 1024
)

func (db *database) planList(tool string, arguments []byte) (job, error) {
	var args struct {
		Schema string `json:"schema,omitempty"`
	}
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	return db.lookup(tool, args, args.Schema, "", db.Catalog.Tables)
}

func (db *database) planSearch(tool string, arguments []byte) (job, error) {
	var args struct {
		Schema string `json:"schema,omitempty"`
		Text   string `json:"text"`
	}
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	if args.Text == "" {
		return job{}, errors.New("text is required: a part of the name or comment to find")
	}
	return db.lookup(tool, args, args.Schema, args.Text, db.Catalog.Search)
}

// tableArgs name a table.
type tableArgs struct {
	Schema string `json:"schema,omitempty"`
	Table  string `json:"table,omitempty"`
}

var errNoTable = errors.New("table is required; list_tables gives the names")

// qualify reads "sales.orders" as agents mean it. A table with a dot in its
// name is reached by giving its schema.
func (a *tableArgs) qualify() {
	if schema, table, ok := strings.Cut(a.Table, "."); ok && a.Schema == "" {
		a.Schema, a.Table = schema, table
	}
}

func (a tableArgs) String() string { return strings.TrimPrefix(a.Schema+"."+a.Table, ".") }

func (db *database) planRelationships(tool string, arguments []byte) (job, error) {
	var args tableArgs
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	args.qualify()
	return db.lookup(tool, args, args.Schema, args.Table, db.Catalog.Relationships)
}

func (db *database) planDescribe(tool string, arguments []byte) (job, error) {
	var args tableArgs
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	if args.qualify(); args.Table == "" {
		return job{}, errNoTable
	}
	j, err := db.lookup(tool, args, args.Schema, args.Table, db.Catalog.Columns, db.Catalog.Indexes, db.Catalog.Relationships)
	j.sections = []string{"columns", "indexes", "relationships"}
	j.missing = fmt.Errorf("there is no table %q; list_tables gives the exact names and schemas", args)
	return j, err
}

func (db *database) planSample(tool string, arguments []byte) (job, error) {
	var args struct {
		tableArgs
		Limit int `json:"limit,omitzero"`
	}
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	if args.qualify(); args.Table == "" {
		return job{}, errNoTable
	}
	if args.Limit < 0 {
		return job{}, errNegativeLimit
	}
	j, err := db.lookup(tool, args, args.Schema, args.Table)
	if err != nil {
		return job{}, err
	}
	name := db.quote(args.Table)
	if args.Schema != "" {
		name = db.quote(args.Schema) + "." + name
	}
	j.limit = cmp.Or(args.Limit, defaultSample)
	j.sample = j.limit <= db.maxRows
	sql := fmt.Sprintf(db.Sample, name, min(j.limit, db.maxRows+1))
	j.queries = []Query{{SQL: sql}}

	// This tool returns data, so it is judged and denied as the query that it
	// stands for, in each way that a rule is likely to spell that.
	s := db.Classify(sql)[0]
	s.Text, s.Aliases = j.subjects[0].Text, append(s.Aliases, j.subjects[0].Aliases...)
	for _, spelling := range []string{args.Table, args.String(), name} {
		s.Aliases = append(s.Aliases, "SELECT * FROM "+spelling)
	}
	j.subjects[0] = db.subject(s, "")
	return j, nil
}

func (db *database) quote(name string) string {
	return db.Quotes[0] + strings.ReplaceAll(name, db.Quotes[1], db.Quotes[1]+db.Quotes[1]) + db.Quotes[1]
}

// lookup plans catalog queries, as a read named by the tool and its arguments.
func (db *database) lookup(tool string, args any, schema, name string, queries ...string) (job, error) {
	if len(schema) > maxName || len(name) > maxName || strings.ContainsRune(schema+name, 0) {
		return job{}, fmt.Errorf("a name has at most %d bytes, and no NUL character", maxName)
	}
	text, err := json.Marshal(args)
	if err != nil {
		return job{}, err
	}
	subject := policy.Subject{Text: tool + " " + string(text), Aliases: []string{tool + " " + tableArgs{schema, name}.String()}}
	j := job{subjects: []policy.Subject{subject}}
	for _, sql := range queries {
		j.queries = append(j.queries, db.bind(sql, schema, name))
	}
	return j, nil
}

// bind puts a placeholder for each {schema} and {name}, so that names never enter the text.
func (db *database) bind(template, schema, name string) Query {
	var q Query
	for {
		before, rest, found := strings.Cut(template, "{")
		if q.SQL += before; !found {
			return q
		}
		var marker string
		marker, template, _ = strings.Cut(rest, "}")
		value := name
		if marker == "schema" {
			value = schema
		}
		q.Params = append(q.Params, textParam(value))
		q.SQL += db.Placeholder(len(q.Params))
	}
}
