package activity

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"os"
	"strings"
	"time"
	"unicode/utf8"
)

// rowsAtOnce is how many rows share one INSERT.
const rowsAtOnce = 16

// An output is the open file, as the writer uses it.
type output struct {
	opts Options
	db   *sql.DB
	file os.FileInfo
	run  run
	// statements are prepared at first use.
	statements map[string]*sql.Stmt
}

func openOutput(opts Options) (*output, error) {
	db, err := openFile(opts.Path)
	if err != nil {
		return nil, err
	}
	o := &output{opts: opts, db: db, statements: map[string]*sql.Stmt{}}
	if o.file, err = os.Stat(opts.Path); err == nil {
		o.run, err = startRun(opts.Path)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return o, nil
}

func (o *output) close() {
	o.db.Close()
	o.run.end()
}

// exec runs on the pool's only connection, and so inside the open transaction.
func (o *output) exec(query string, args ...any) error {
	stmt := o.statements[query]
	if stmt == nil {
		var err error
		if stmt, err = o.db.Prepare(query); err != nil {
			return err
		}
		o.statements[query] = stmt
	}
	_, err := stmt.Exec(args...)
	return err
}

// write stores changes in one transaction.
func (o *output) write(changes []change, lost int64) error {
	if err := o.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	b := batch{output: o, index: newIndex(o.opts.Config), sessions: map[string]any{}, labels: map[labels]*cleanLabels{}}
	err := b.write(changes, lost)
	if err == nil {
		err = o.exec(`COMMIT`)
	}
	if err != nil {
		_ = o.exec(`ROLLBACK`) // SQLite has often done so already
		return err
	}
	for _, c := range changes {
		c.row.run = o.run.id
	}
	return nil
}

// A batch is one transaction, with what its rows have in common worked out once.
type batch struct {
	*output
	index    *index
	sessions map[string]any
	labels   map[labels]*cleanLabels
}

type cleanLabels struct {
	values []any
	group  *group
}

const (
	outcomeColumns = `verdict, rule, ok, duration_ms, error, response_bytes, response_json`
	insertColumns  = `INSERT INTO rpc_events (config, pid, run, id, ts_ms, session_id, call_id, request_bytes, request_json,
		method, server_name, tool, client, principal, endpoint, origin, ` + outcomeColumns + `) VALUES `
	insertValues = `(?1,?2,?3, ?,?,?,?,?,?, ?,?,?,?,?,?,?, ?,?,?,?,?,?,?)`
	insertWidth  = 20
)

func (b *batch) write(changes []change, lost int64) error {
	var id int64
	if err := b.db.QueryRow(`SELECT last_id FROM totals`).Scan(&id); err != nil {
		return err
	}
	args := append(make([]any, 0, 3+rowsAtOnce*insertWidth), b.opts.Config, os.Getpid(), b.run.id)
	insertMany := insertColumns + insertValues + strings.Repeat(","+insertValues, rowsAtOnce-1)
	for _, c := range changes {
		r, clean := c.row, b.clean(c.row.labels)
		var err error
		if r.run == b.run.id {
			err = b.exec(`UPDATE rpc_events SET (`+outcomeColumns+`) = (?,?,?,?,?,?,?) WHERE id = ?`, append(b.appendOutcome(nil, c), r.id)...)
		} else {
			id++
			r.id = id
			args = append(args, id, r.start.UnixMilli(), b.session(r.session), orNull(int64(r.call)),
				orNull(int64(r.request.size)), b.text(r.request.text, MaxRequest))
			if args = b.appendOutcome(append(args, clean.values...), c); len(args) == cap(args) {
				args, err = args[:3], b.exec(insertMany, args...)
			}
		}
		if err != nil {
			return err
		}
		b.index.add(clean.group, c)
	}
	for rest := args[3:]; len(rest) > 0; rest = rest[insertWidth:] {
		if err := b.exec(insertColumns+insertValues, append(args[:3:3], rest[:insertWidth]...)...); err != nil {
			return err
		}
	}
	if err := b.index.store(b.exec); err != nil {
		return err
	}
	if err := b.exec(storeLimits, b.opts.limits()...); err != nil {
		return err
	}
	return b.exec(`UPDATE totals SET last_id = ?, lost = lost + ?`, id, lost)
}

func (b *batch) appendOutcome(args []any, c change) []any {
	args = append(args, orNull(c.verdict), b.text(c.rule, maxError))
	if !c.ended {
		return append(args, nil, nil, nil, nil, nil)
	}
	r := c.row
	return append(args, r.ok, milliseconds(r.duration), b.text(r.failure, maxError),
		orNull(int64(r.response.size)), b.text(r.response.text, MaxResponse))
}

func (b *batch) session(id string) any {
	hash, known := b.sessions[id]
	if !known && id != "" {
		sum := sha256.Sum256([]byte(id))
		hash = hex.EncodeToString(sum[:8])
		b.sessions[id] = hash
	}
	return hash
}

func (b *batch) clean(l labels) *cleanLabels {
	clean := b.labels[l]
	if clean == nil {
		clean = &cleanLabels{}
		b.labels[l] = clean
		for _, label := range []*string{&l.method, &l.server, &l.tool, &l.client, &l.principal, &l.endpoint, &l.origin} {
			// The config names these two, and a server called postgres often has that password too.
			if label != &l.server && label != &l.endpoint {
				*label = b.redact(*label, maxLabel)
			}
			clean.values = append(clean.values, orNull(*label))
		}
		clean.group = b.index.group(l)
	}
	return clean
}

func (b *batch) text(raw string, limit int) any {
	if raw == "" {
		return nil
	}
	return b.redact(raw, limit)
}

func (b *batch) redact(raw string, limit int) string {
	text := b.opts.Redactor.RedactBody(raw, limit)
	if !utf8.ValidString(text) { // mostly a cut inside a character
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return text
}

func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
