package activity

import (
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// retryWait is the pause after a failed write.
const retryWait = time.Second

// A writer is the one goroutine that moves a Log's queue into the file.
type writer struct {
	log *Log
	// out is nil until the file is open.
	out *output
	// batch has left the queue but is not yet in the file.
	batch      []change
	batchBytes int
	// lostStored is how many of the lost rows the file has been told of.
	lostStored int64
	// nextExpiry is when old rows are next looked for.
	nextExpiry time.Time
	failing    bool
}

func (w *writer) run() {
	defer close(w.log.done)
	// The only timer of an idle log, set for when its oldest row expires.
	expiry := time.NewTimer(time.Hour)
	defer expiry.Stop()
	for w.wait(w.log.due.C, expiry.C) {
		err := w.flush()
		if err == nil {
			err = w.tidy()
		}
		w.report(err)
		if err == nil {
			expiry.Reset(time.Until(w.nextExpiry))
		} else if w.wait(time.After(retryWait), nil) && len(w.batch) > 0 {
			expiry.Reset(0)
		}
	}
	w.finish()
}

// wait reports whether a timer fired before the log was closed.
func (w *writer) wait(a, b <-chan time.Time) bool {
	select {
	case <-a:
	case <-b:
	case <-w.log.stop:
	}
	return !w.stopped()
}

func (w *writer) stopped() bool {
	select {
	case <-w.log.stop:
		return true
	default:
		return false
	}
}

func (w *writer) finish() {
	w.log.due.Stop()
	if err := w.flush(); err != nil {
		w.report(err)
		rest, _ := w.log.take()
		w.batch = append(w.batch, rest...)
		w.drop()
	}
	if w.out != nil {
		w.out.close()
		w.out = nil
	}
}

// flush writes the batch that failed before, if any, and then the queue.
func (w *writer) flush() error {
	if len(w.batch) > 0 {
		if err := w.write(); err != nil {
			return err
		}
	}
	w.batch, w.batchBytes = w.log.take()
	return w.write()
}

func (w *writer) write() error {
	lost := w.log.Lost()
	err := w.open()
	if err == nil && len(w.batch) > 0 {
		err = explain(w.log.opts.Path, w.out.write(w.batch, lost-w.lostStored))
		if err == nil {
			w.lostStored = lost
		}
	}
	switch code(err) {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return err // these pass, so the batch waits
	}
	if err != nil {
		w.drop()
	}
	w.log.release(w.batchBytes)
	w.batch, w.batchBytes = nil, 0
	return err
}

// drop counts the batch as lost, but for rows that will get another try when they end.
func (w *writer) drop() {
	for _, c := range w.batch {
		if c.ended {
			w.log.lost.Add(1)
		}
	}
}

// open also starts a new file if the old one was deleted or moved away.
func (w *writer) open() (err error) {
	if w.out != nil {
		if now, err := os.Stat(w.log.opts.Path); err == nil && os.SameFile(now, w.out.file) {
			return nil
		}
		w.out.close()
	}
	w.nextExpiry = time.Time{}
	w.out, err = openOutput(w.log.opts)
	return err
}

// tidy applies the limits. New rows do not wait for the end of a long deletion.
func (w *writer) tidy() error {
	opts, out := w.log.opts, w.out
	t := trimmer{db: out.db, between: func() (bool, error) {
		select {
		case <-w.log.due.C:
			err := w.flush()
			return w.out == out && !w.stopped(), err
		default:
			return !w.stopped(), nil
		}
	}}
	// Round drops the monotonic clock, which stands still while a laptop sleeps.
	if now := time.Now().Round(0); !now.Before(w.nextExpiry) {
		next, err := t.expire(opts, now)
		if err != nil {
			return explain(opts.Path, err)
		}
		w.nextExpiry = next
	}
	return explain(opts.Path, t.fit(opts))
}

func (w *writer) report(err error) {
	switch logger := w.log.opts.Logger; {
	case err != nil && !w.failing:
		logger.Warn("cannot write the activity log; calls go on", "error", err)
	case err == nil && w.failing:
		logger.Info("writing the activity log again", "lost", w.log.Lost())
	}
	w.failing = err != nil
}
