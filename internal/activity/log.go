// Package activity records every client request in a SQLite file, off the call
// path, and reads the record back.
package activity

import (
	"cmp"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcplug/internal/secret"
)

// FileName is the log's name in the state directory.
const FileName = "logs.sqlite"

// How much of each text is kept, in bytes.
const (
	MaxRequest  = 32 << 10
	MaxResponse = 8 << 10
	maxError    = 2 << 10
	maxLabel    = 256
)

const (
	// tick is how long a row waits for others to share its transaction.
	tick = 100 * time.Millisecond
	// maxQueued bounds the memory of rows that wait for a stuck disk.
	maxQueued = 64 << 20
	// rowCost is about the size of a Row and its place in the queue.
	rowCost = 400

	defaultRetention = 720 * time.Hour
	defaultMaxMB     = 500
)

// Options configure a [Log].
type Options struct {
	// Path is the database, and Config the config file that this process serves.
	Path, Config string
	// Retention and MaxMB are 30 days and 500 if zero.
	Retention time.Duration
	MaxMB     int
	// Redactor may be nil. Values under secret-looking names are masked regardless.
	Redactor *secret.Redactor
	// Logger hears of failures; nil means the default logger.
	Logger *slog.Logger
}

// An Event is the start of a request.
type Event struct {
	// Session is stored as a hash.
	Session, Method, Server, Tool       string
	Client, Principal, Endpoint, Origin string
	// Call is the number by which this process can cancel the request.
	Call uint64
	// Request is borrowed for the call. It is nil when bodies are not kept.
	Request []byte
}

// An Outcome is the end of a request.
type Outcome struct {
	OK    bool
	Error string
	// Response is borrowed for the call. It is nil when bodies are not kept.
	Response []byte
	// Verdict and Rule, if Verdict is set, replace those of [Row.SetVerdict].
	Verdict, Rule string
}

// A Log writes rows in batches. Nothing it does can block or fail a call.
// A nil Log records nothing.
type Log struct {
	opts Options
	// due fires one tick after the queue stops being empty.
	due        *time.Timer
	stop, done chan struct{}
	lost       atomic.Int64

	mu     sync.Mutex
	queue  []*Row
	queued int // bytes, counting the batch that is being written
	closed bool
}

// A Row is one request that has begun. The methods of a nil Row do nothing.
type Row struct {
	log     *Log
	start   time.Time
	session string
	labels  labels
	call    uint64
	request body

	// These are guarded by log.mu. The last four do not change once ended is set.
	progress
	inQueue  bool
	ok       bool
	duration time.Duration
	failure  string
	response body

	// These belong to the writer: the row's id, and the opening of the file that gave it.
	id, run int64
}

// labels are the columns that many rows have in common.
type labels struct {
	method, server, tool, client, principal, endpoint, origin string
}

// progress is what can change while a row is being written.
type progress struct {
	verdict, rule string
	ended         bool
}

// A body is the start of a message, not yet redacted, and the size of the whole.
type body struct {
	text string
	size int
}

// Open returns at once; the file is opened in the background.
func Open(opts Options) *Log {
	l := newLog(opts)
	go (&writer{log: l}).run()
	return l
}

func newLog(opts Options) *Log {
	opts.Retention = cmp.Or(opts.Retention, defaultRetention)
	opts.MaxMB = cmp.Or(opts.MaxMB, defaultMaxMB)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	return &Log{opts: opts, due: time.NewTimer(tick), stop: make(chan struct{}), done: make(chan struct{})}
}

// Begin records that a request has started.
func (l *Log) Begin(e Event) *Row {
	if l == nil {
		return nil
	}
	reach := l.opts.Redactor.Reach()
	n := maxLabel + reach
	r := &Row{
		log: l, start: time.Now(), session: e.Session, call: e.Call,
		labels: labels{
			clip(e.Method, n), clip(e.Server, n), clip(e.Tool, n), clip(e.Client, n),
			clip(e.Principal, n), clip(e.Endpoint, n), clip(e.Origin, n),
		},
		request: keep(e.Request, MaxRequest+reach),
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || l.queued > maxQueued {
		l.lost.Add(1)
		return nil
	}
	l.enqueue(r, rowCost+len(r.request.text))
	return r
}

// SetVerdict records the policy's verdict, such as "waiting", on a request
// that is still running, and the rule, reason or answer behind it.
func (r *Row) SetVerdict(verdict, rule string) {
	if r == nil {
		return
	}
	l := r.log
	rule = clip(rule, maxError+l.opts.Redactor.Reach())
	l.mu.Lock()
	defer l.mu.Unlock()
	if !r.ended {
		r.verdict, r.rule = verdict, rule
		l.enqueue(r, len(rule))
	}
}

// End records how the request ended. Only the first call counts.
func (r *Row) End(o Outcome) {
	if r == nil {
		return
	}
	l := r.log
	reach := l.opts.Redactor.Reach()
	duration, response := time.Since(r.start), keep(o.Response, MaxResponse+reach)
	failure, rule := clip(o.Error, maxError+reach), clip(o.Rule, maxError+reach)
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.ended {
		return
	}
	if l.queued > maxQueued {
		response.text = ""
	}
	if o.Verdict != "" {
		r.verdict, r.rule = o.Verdict, rule
	}
	r.ended, r.ok, r.duration, r.failure, r.response = true, o.OK, duration, failure, response
	l.enqueue(r, len(response.text)+len(failure)+len(rule))
}

// enqueue needs l.mu. A row that is still waiting is written once, as it then is.
func (l *Log) enqueue(r *Row, bytes int) {
	if l.closed {
		return
	}
	l.queued += bytes
	if r.inQueue {
		return
	}
	if len(l.queue) == 0 {
		l.due.Reset(tick)
	}
	r.inQueue, l.queue = true, append(l.queue, r)
}

// A change is a row as it was when it left the queue.
type change struct {
	row *Row
	progress
}

// take empties the queue. Its bytes count until they are given to [Log.release].
func (l *Log) take() (changes []change, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changes = make([]change, len(l.queue))
	for i, r := range l.queue {
		changes[i], r.inQueue = change{r, r.progress}, false
	}
	l.queue = nil
	return changes, l.queued
}

func (l *Log) release(bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queued -= bytes
}

// Lost counts the requests that this process could not record.
func (l *Log) Lost() int64 {
	if l == nil {
		return 0
	}
	return l.lost.Load()
}

// Close writes what is waiting and closes the file. A request that has not
// ended by now shows as interrupted.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	if !l.closed {
		l.closed = true
		close(l.stop)
	}
	l.mu.Unlock()
	<-l.done
}

func keep(message []byte, n int) body {
	return body{string(message[:min(len(message), n)]), len(message)}
}

// clip copies what it keeps of a long text, so that the rest can be freed.
func clip(text string, n int) string {
	if len(text) > n {
		return strings.Clone(text[:n])
	}
	return text
}
