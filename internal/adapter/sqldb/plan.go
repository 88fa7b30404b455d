package sqldb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/config"
	"mcplug/internal/policy"
)

// A job is all that a call would do. The gate judges its subjects and the
// handler runs its queries, and both come from the one reading of the arguments.
type job struct {
	subjects []policy.Subject
	queries  []Query
	access   Access
	// atomic puts the queries in one transaction.
	atomic bool
	// limit and timeout are zero for the defaults.
	limit   int
	timeout time.Duration

	// sample is set when the limit is what was asked for, and so cuts nothing.
	sample bool
	// sections name the queries' results, for a tool that has several.
	sections []string
	// missing, if set, is the error for a first result with no rows.
	missing error
}

// locate says which of several statements failed, and what became of the others.
func (j job) locate(i int, err error) error {
	switch {
	case len(j.queries) == 1 || j.sections != nil:
		return err
	case j.atomic:
		return fmt.Errorf("statement %d of %d failed, and the transaction around them was rolled back: %w", i+1, len(j.queries), err)
	}
	return fmt.Errorf("statement %d of %d failed: %w", i+1, len(j.queries), err)
}

func (db *database) plan(tool string, arguments []byte) (job, error) {
	switch tool {
	case "query":
		return db.planQuery(arguments)
	case "explain_query":
		return db.planExplain(arguments)
	case "list_tables":
		return db.planList(tool, arguments)
	case "search_schema":
		return db.planSearch(tool, arguments)
	case "describe_table":
		return db.planDescribe(tool, arguments)
	case "list_relationships":
		return db.planRelationships(tool, arguments)
	case "sample_table":
		return db.planSample(tool, arguments)
	}
	return job{}, fmt.Errorf("unknown tool %q", tool)
}

// sqlArgs are the arguments that query and explain_query share.
type sqlArgs struct {
	SQL    string           `json:"sql"`
	Params []jsontext.Value `json:"params"`
}

func (db *database) planQuery(arguments []byte) (job, error) {
	var args struct {
		sqlArgs
		Limit   int     `json:"limit"`
		Timeout float64 `json:"timeout"`
	}
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	if args.Limit < 0 {
		return job{}, errNegativeLimit
	}
	if args.Timeout < 0 || args.Timeout > maxTimeout.Seconds() {
		return job{}, fmt.Errorf("timeout is in seconds, and at most %.0f", maxTimeout.Seconds())
	}
	statements, err := db.split(args.sqlArgs)
	if err != nil {
		return job{}, err
	}
	j := job{limit: args.Limit, timeout: time.Duration(args.Timeout * float64(time.Second))}
	params, suffix := args.params()
	for _, s := range statements {
		j.subjects = append(j.subjects, db.subject(s, suffix))
		j.queries = append(j.queries, Query{SQL: s.Text, Params: params})
		j.access = max(j.access, accessFor(s.Class))
	}
	if db.Batch {
		j.queries = []Query{{SQL: args.SQL, Params: params}}
	}
	j.atomic = j.access != ReadOnly && len(statements) > 1 && !slices.ContainsFunc(statements, controlsTransaction)
	return j, nil
}

var errNegativeLimit = errors.New("limit must be a positive number of rows")

// planExplain always runs under the guard: an approval lets the planner see a
// statement, and never lets it run.
func (db *database) planExplain(arguments []byte) (job, error) {
	var args sqlArgs
	if err := adapter.Decode(arguments, &args); err != nil {
		return job{}, err
	}
	statements, err := db.split(args)
	if err != nil {
		return job{}, err
	}
	if len(statements) > 1 {
		return job{}, errors.New("explain_query takes one statement")
	}
	s := statements[0]
	params, suffix := args.params()
	q := Query{SQL: db.Explain + s.Text, Params: params, Plan: db.Explain == ""}
	if !q.Plan {
		// Planners call some functions, so the verdict is on the whole text.
		whole := db.Classify(q.SQL)[0]
		s.Class, s.Reason = whole.Class, whole.Reason
	} else if s.Class != sqlclass.Unknown {
		s.Class = sqlclass.Read
	}
	// What a deny rule hides from query, a plan would give away.
	s.Aliases = append(s.Aliases, s.Text, "EXPLAIN "+s.Text)
	s.Text = "explain_query " + s.Text
	return job{subjects: []policy.Subject{db.subject(s, suffix)}, queries: []Query{q}}, nil
}

func (db *database) split(args sqlArgs) ([]sqlclass.Statement, error) {
	// C libraries end a text there, and would run less than was judged.
	if strings.ContainsRune(args.SQL, 0) {
		return nil, errors.New("sql holds a NUL character; pass such a value in params")
	}
	statements := db.Classify(args.SQL)
	switch {
	case len(statements) == 0 || statements[0].Text == "":
		return nil, errors.New("sql holds no statement")
	case len(statements) > 1 && len(args.Params) > 0 && !db.Batch:
		return nil, errors.New("params go with one statement; send the others in calls of their own")
	}
	return statements, nil
}

// params returns the parameters, and the text that stands for them in a subject.
// That is the same however the client spaced or escaped them.
func (a sqlArgs) params() (params []Param, suffix string) {
	if len(a.Params) == 0 {
		return nil, ""
	}
	for i := range a.Params {
		_ = a.Params[i].Format() // checked by adapter.Decode
		params = append(params, Param(a.Params[i]))
	}
	text, _ := json.Marshal(a.Params)
	return params, " -- params: " + string(text)
}

// subject applies the mode to a statement.
func (db *database) subject(s sqlclass.Statement, suffix string) policy.Subject {
	subject := policy.Subject{Text: s.Text + suffix, Aliases: s.Aliases, Writes: s.Class != sqlclass.Read, Opaque: s.Opaque}
	if suffix != "" {
		subject.Aliases = append(subject.Aliases, s.Text)
	}
	switch {
	case s.Class == sqlclass.Read:
	case db.mode == config.Write && s.Class == sqlclass.Write:
	case db.mode == config.Full && (s.Class != sqlclass.Unknown || !s.Opaque):
	case s.Class == sqlclass.Unknown && s.Opaque:
		subject.Refusal = s.Reason
	default:
		subject.Refusal = fmt.Sprintf("%s, and the database is in %s mode", s.Reason, db.mode)
	}
	return subject
}

// accessFor is the least that a statement needs. A read stays guarded in every
// mode, approved or not, since read-only endpoints let it through.
func accessFor(class sqlclass.Class) Access {
	switch class {
	case sqlclass.Read:
		return ReadOnly
	case sqlclass.Write:
		return ChangeRows
	}
	return Unguarded
}

// controlsTransaction reports whether a call draws its own transaction's bounds.
func controlsTransaction(s sqlclass.Statement) bool {
	// Aliases have no comments.
	return slices.ContainsFunc(s.Aliases, func(alias string) bool {
		verb, _, _ := strings.Cut(alias, " ")
		return slices.Contains([]string{"BEGIN", "START", "COMMIT", "ROLLBACK", "END", "ABORT", "XA"}, strings.ToUpper(verb))
	})
}
