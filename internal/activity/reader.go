package activity

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrNoRecord reports an id that is not in the log.
var ErrNoRecord = errors.New("no such row")

// A Status is how a request stands.
type Status string

// The statuses. A request is interrupted if its process ended before it did.
const (
	OK          Status = "ok"
	Failed      Status = "error"
	Running     Status = "running"
	Interrupted Status = "interrupted"
)

// A Record is one row. Its texts come from peers.
type Record struct {
	ID        int64     `json:"id"`
	Time      time.Time `json:"time"`
	Status    Status    `json:"outcome"`
	Method    string    `json:"method"`
	Server    string    `json:"server,omitempty"`
	Tool      string    `json:"tool,omitempty"`
	Client    string    `json:"client,omitempty"`
	Session   string    `json:"session,omitempty"`
	Principal string    `json:"principal,omitempty"`
	Endpoint  string    `json:"endpoint,omitempty"`
	Origin    string    `json:"origin,omitempty"`
	Config    string    `json:"config"`
	// PID and Call say which gateway can stop a running request, and by what number.
	PID        int     `json:"pid"`
	Call       uint64  `json:"call,omitempty"`
	Verdict    string  `json:"verdict,omitempty"`
	Rule       string  `json:"rule,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	Error      string  `json:"error,omitempty"`
	// The sizes are those before the cut; past MaxRequest and MaxResponse a body is not whole.
	RequestBytes  int    `json:"request_bytes,omitempty"`
	ResponseBytes int    `json:"response_bytes,omitempty"`
	Request       string `json:"request,omitempty"`
	Response      string `json:"response,omitempty"`
}

// A Reader looks at the log that any number of processes write. It is safe for concurrent use.
type Reader struct {
	path string
	db   *sql.DB
}

// OpenReader opens the log at path, which is made if there is none yet.
func OpenReader(path string) (*Reader, error) {
	db, err := openFile(path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetConnMaxIdleTime(time.Minute)
	return &Reader{path, db}, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.db.Close() }

// Get returns one row with its bodies, or an error that wraps [ErrNoRecord].
func (r *Reader) Get(id int64) (Record, error) {
	records, err := r.records(true, `id = ?`, id)
	if err != nil {
		return Record{}, explain(r.path, err)
	}
	if len(records) == 0 {
		return Record{}, fmt.Errorf("%w: %d; it may have expired or been purged", ErrNoRecord, id)
	}
	return records[0], nil
}

// Lost counts the requests that gateways could not record, as far as they could later say so.
func (r *Reader) Lost() (lost int64, err error) {
	err = r.db.QueryRow(`SELECT lost FROM totals`).Scan(&lost)
	return lost, explain(r.path, err)
}

// Values lists what a field holds in the log, in order, up to a thousand.
func (r *Reader) Values(field Field) ([]string, error) {
	terms, err := collect(r.db, scanOne[string], allTerms+`SELECT term FROM terms WHERE term GLOB ? LIMIT 1000`, field.term("*"))
	for i := range terms {
		terms[i] = strings.TrimPrefix(terms[i], field.term(""))
	}
	return terms, explain(r.path, err)
}

// records returns the rows that the rest of a query, from after WHERE, selects.
func (r *Reader) records(bodies bool, rest string, args ...any) ([]Record, error) {
	query := `SELECT id, ts_ms, ok, run, pid, coalesce(call_id, 0), coalesce(duration_ms, 0), coalesce(request_bytes, 0), coalesce(response_bytes, 0)`
	texts := `method server_name tool client session_id principal endpoint origin config verdict rule error`
	if bodies {
		texts += ` request_json response_json`
	}
	query += `, coalesce(` + strings.ReplaceAll(texts, ` `, `, ''), coalesce(`) + `, '')`
	alive := map[int64]bool{}
	return collect(r.db, func(rows *sql.Rows, rec *Record) error {
		var (
			ms, run, call int64
			ok            sql.NullBool
		)
		into := []any{
			&rec.ID, &ms, &ok, &run, &rec.PID, &call, &rec.DurationMS, &rec.RequestBytes, &rec.ResponseBytes,
			&rec.Method, &rec.Server, &rec.Tool, &rec.Client, &rec.Session, &rec.Principal, &rec.Endpoint,
			&rec.Origin, &rec.Config, &rec.Verdict, &rec.Rule, &rec.Error,
		}
		if bodies {
			into = append(into, &rec.Request, &rec.Response)
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		rec.Time, rec.Call = time.UnixMilli(ms), uint64(call)
		switch {
		case ok.Bool:
			rec.Status = OK
		case ok.Valid:
			rec.Status = Failed
		case alive[run] || held(runPath(r.path, run)):
			rec.Status, alive[run] = Running, true
		default:
			rec.Status = Interrupted
		}
		return nil
	}, query+` FROM rpc_events WHERE `+rest, args...)
}
