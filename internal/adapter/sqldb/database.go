package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sshconn"
	"mcplug/internal/config"
	"mcplug/internal/policy"
)

const (
	defaultMaxRows = 1000
	defaultTimeout = 30 * time.Second
	maxTimeout     = 10 * time.Minute
	connectTimeout = 10 * time.Second
	// tunnelTimeout leaves a person time to unlock an agent or touch a key.
	tunnelTimeout = time.Minute
)

// A database is one configured entry.
type database struct {
	*Dialect
	mode    config.Mode
	maxRows int
	pool    *pool
	// tunnel is nil for a direct connection.
	tunnel *sshconn.Host
	server *mcp.Server
}

func (d *Dialect) open(ctx context.Context, opts adapter.Options) (adapter.Instance, error) {
	if opts.DSN = strings.TrimSpace(opts.DSN); opts.DSN == "" {
		return nil, fmt.Errorf("the entry has no dsn; add one such as %s", d.ExampleDSN)
	}
	if d.File && opts.SSH != "" {
		return nil, fmt.Errorf("%s opens a local file and cannot use a tunnel; remove the ssh key", d.Title)
	}
	if err := checkUserinfo(opts.DSN); err != nil && !d.File {
		return nil, err
	}
	db := &database{Dialect: d, mode: cmp.Or(opts.Mode, config.ReadOnly), maxRows: cmp.Or(opts.MaxRows, defaultMaxRows)}
	dial, timeout := new(net.Dialer).DialContext, connectTimeout
	if opts.SSH != "" {
		var err error
		if db.tunnel, err = sshconn.New(opts.SSH, opts); err != nil {
			return nil, err
		}
		dial, timeout = db.tunnel.DialContext, tunnelTimeout
	}
	connect, err := d.Connector(opts, dial)
	db.pool = newPool(connect, timeout, d.File)
	if err == nil {
		if err = db.pool.check(ctx); err != nil && !d.File && db.tunnel == nil {
			err = fmt.Errorf("%w; check the dsn, and that the server is up", err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.server = db.newServer()
	return db, nil
}

func (db *database) Server() *mcp.Server { return db.server }

func (db *database) Close() error {
	db.pool.close()
	if db.tunnel != nil {
		return db.tunnel.Close()
	}
	return nil
}

func (db *database) Judge(tool string, arguments []byte) ([]policy.Subject, error) {
	j, err := db.plan(tool, arguments)
	return j.subjects, err
}

// call plans the request again rather than trust the gate, so that the mode
// holds for whoever reaches the server.
func (db *database) call(ctx context.Context, req *mcp.CallToolRequest) ([]byte, error) {
	j, err := db.plan(req.Params.Name, req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	if err := adapter.Enforce(req, j.subjects); err != nil {
		return nil, err
	}
	timeout := cmp.Or(j.timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	out := newOutput(min(cmp.Or(j.limit, db.maxRows), db.maxRows), j.sample)
	if j.access == ReadOnly {
		err = db.read(ctx, j, out)
	} else {
		err = db.write(ctx, j, out)
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("timed out after %s (query takes a timeout of up to %.0f seconds): %w", timeout, maxTimeout.Seconds(), err)
	case err != nil:
		return nil, err
	case j.missing != nil && out.sets[0].count == 0 && out.sets[0].cut == "":
		return nil, j.missing
	}
	return out.object(j.sections), nil
}

// read gives each query a guard of its own, so that none can lift the next one's.
func (db *database) read(ctx context.Context, j job, out *Output) error {
	for i, q := range j.queries {
		if err := db.pool.read(ctx, q, out); err != nil {
			return j.locate(i, cmp.Or(ctx.Err(), err))
		}
	}
	return nil
}

func (db *database) write(ctx context.Context, j job, out *Output) error {
	return db.pool.write(ctx, j.access, func(conn Conn) error {
		if j.atomic {
			if err := Exec(ctx, conn, db.Begin); err != nil {
				return err
			}
		}
		for i, q := range j.queries {
			if err := conn.Run(ctx, q, out); err != nil {
				return j.locate(i, inDoubt(ctx, err))
			}
		}
		if j.atomic {
			return inDoubt(ctx, Exec(ctx, conn, "COMMIT"))
		}
		open, err := conn.InTransaction(ctx)
		if open {
			return errors.New("the call left a transaction open, so it was rolled back; send BEGIN, the statements and COMMIT in one call")
		}
		if err != nil {
			return fmt.Errorf("the statements ran, but it is not known whether they were committed; check before you repeat them: %w", err)
		}
		return nil
	})
}

// A Rejection is the server's own answer that a statement failed, as opposed to
// the loss of that answer.
type Rejection struct{ error }

// Reject marks err as a [Rejection].
func Reject(err error) error { return Rejection{err} }

// inDoubt keeps an agent from blindly repeating a write whose answer was lost.
func inDoubt(ctx context.Context, err error) error {
	if _, rejected := errors.AsType[Rejection](err); rejected || err == nil {
		return err
	}
	return fmt.Errorf("%w; the change may or may not have been made, so check before you repeat it", cmp.Or(ctx.Err(), err))
}

// Exec runs a statement whose result is of no interest.
func Exec(ctx context.Context, conn Conn, sql string) error {
	return conn.Run(ctx, Query{SQL: sql}, newOutput(0, false))
}
