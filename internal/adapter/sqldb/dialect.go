// Package sqldb is the SQL adapter, written once over a [Dialect].
//
// Two layers keep a read a read. The classifier judges each statement before it
// runs; and whatever it calls a read runs under the engine's own guard, so that
// a wrong verdict alone changes nothing.
package sqldb

import (
	"context"
	"errors"
	"net"
	"time"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/config"
)

// MaxRowBytes is the largest row that a dialect reads, where its driver can stop at one.
const MaxRowBytes = 64 << 20

// A Dialect is what differs between databases.
type Dialect struct {
	Name, Title string
	Schemes     []string
	// ExampleDSN is shown in forms and errors.
	ExampleDSN string
	// File marks a database that is opened in this process, with no server.
	File bool
	// Batch marks a database that takes all of a call's statements as one
	// text, in which they share variables and parameters.
	Batch bool

	Classify func(sql string) []sqlclass.Statement
	// Placeholder spells the nth parameter, from 1.
	Placeholder func(n int) string
	// Quotes are the characters that open and close an identifier.
	Quotes [2]string
	// Sample is a format for a table's first rows: [1] is its name, [2] their number.
	Sample string
	// Explain goes before a statement to ask for its plan. It must leave no room
	// for an option that would run the statement. If it is empty, the
	// connection heeds [Query.Plan].
	Explain string
	// Begin starts a transaction that COMMIT ends.
	Begin   string
	Catalog Catalog

	// Connector checks the DSN, and connects to nothing. Its errors never hold
	// the password.
	Connector func(opts adapter.Options, dial Dial) (Connect, error)
}

// A Catalog is the queries behind the catalog tools. In each, {schema} and
// {name} stand for text parameters, which may be empty.
type Catalog struct {
	// Tables lists the tables and views of a schema.
	Tables string
	// Columns and Indexes describe the table {name}.
	Columns, Indexes string
	// Relationships lists the foreign keys from or to the table {name}, or all of them.
	Relationships string
	// Search finds the tables and columns whose name or comment holds {name}.
	Search string
}

// Dial reaches a server, directly or through a tunnel.
type Dial func(ctx context.Context, network, addr string) (net.Conn, error)

// Connect opens a connection; ctx bounds only that.
type Connect func(ctx context.Context, access Access) (Conn, error)

// Access is what the engine should let a connection do, as far as it can tell.
type Access int

const (
	// ReadOnly guards each query, and keeps nothing that it did.
	ReadOnly Access = iota
	// ChangeRows allows INSERT, UPDATE and DELETE.
	ChangeRows
	// Unguarded allows whatever the login may do.
	Unguarded
)

// A Conn is one session. Only one goroutine uses it at a time, and one that may
// write serves a single call.
type Conn interface {
	// Run runs one statement, or one batch, and returns soon after ctx ends.
	// Once out is full a read stops, while a write goes on to its end.
	Run(ctx context.Context, q Query, out *Output) error
	// InTransaction reports whether a transaction is open.
	InTransaction(ctx context.Context) (bool, error)
	// Reusable reports whether the session is certain to be as good as new.
	Reusable() bool
	// Close stops whatever still runs on the server, and rolls back what is open.
	Close(ctx context.Context)
}

// A Query is one text to run.
type Query struct {
	SQL    string
	Params []Param
	// Plan asks for the plan in place of the result; see [Dialect.Explain].
	Plan bool
}

// ErrUnsent marks a failure that came before the server saw the query.
var ErrUnsent = errors.New("the connection was lost")

// ServerTimeout is how long the server itself should let a read run. It ends
// the reads whose cancellation cannot arrive, as when a tunnel is cut.
func ServerTimeout(ctx context.Context) time.Duration {
	left := maxTimeout
	if deadline, ok := ctx.Deadline(); ok {
		left = max(time.Until(deadline), 0)
	}
	return left + time.Second
}

// Kind returns the adapter for the dialect.
func (d *Dialect) Kind() adapter.Kind {
	dsn := adapter.Setting{Key: "dsn", Label: "Connection URL", Placeholder: d.ExampleDSN, Required: true, Secret: true}
	settings := []adapter.Setting{dsn, {
		Key: "ssh", Label: "SSH tunnel", Placeholder: "user@bastion",
		Help: "A host, or an alias from ~/.ssh/config, from which to reach the database",
	}}
	if d.File {
		dsn.Label, dsn.Secret = "Database file", false
		settings = []adapter.Setting{dsn}
	}
	return adapter.Kind{
		Name: d.Name, Title: d.Title, Schemes: d.Schemes, Open: d.open,
		Settings: append(settings, adapter.Setting{
			Key: "policy.mode", Label: "Mode", Choices: []string{string(config.ReadOnly), string(config.Write), string(config.Full)},
			Help: "write also changes rows, with a real WHERE; full runs anything that parses",
		}, adapter.Setting{
			Key: "policy.maxRows", Label: "Most rows in a result", Placeholder: "1000", Number: true,
		}),
	}
}
