package activity

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const followEvery = 200 * time.Millisecond

// A Follower reports the rows that appear or change after it was made.
type Follower struct {
	reader *Reader
	filter Filter
	last   int64
	// running maps the id of each row that may yet change to its verdict.
	running map[int64]string
}

// Follow starts to follow the rows that f selects. To miss nothing, call it
// first and then list the rows before [Follower.Start].
func (r *Reader) Follow(f Filter) (*Follower, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	w := &Follower{reader: r, filter: f, running: map[int64]string{}}
	if err := r.db.QueryRow(`SELECT last_id FROM totals`).Scan(&w.last); err != nil {
		return nil, explain(r.path, err)
	}
	_, err := w.watch(0, w.last)
	return w, explain(r.path, err)
}

// Start is the id of the first row that has not been looked at.
func (w *Follower) Start() int64 { return w.last + 1 }

// Next waits for rows that are new, have ended or have a new verdict, and
// returns them, oldest first. A row comes again each time that it changes.
func (w *Follower) Next(ctx context.Context) ([]Record, error) {
	for {
		records, more, err := w.poll()
		if len(records) > 0 || err != nil {
			return records, explain(w.reader.path, err)
		}
		wait := followEvery
		if more {
			wait = 0
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (w *Follower) poll() (records []Record, more bool, err error) {
	var newest int64
	if err := w.reader.db.QueryRow(`SELECT last_id FROM totals`).Scan(&newest); err != nil || newest == w.last && len(w.running) == 0 {
		return nil, false, err
	}
	// Whatever the filter, watch all that run: how they end may make them match.
	upTo := min(newest, w.last+scanRows)
	changed, err := w.watch(w.last, upTo)
	if err != nil {
		return nil, false, err
	}
	where, args := w.filter.where()
	records, err = w.reader.records(w.filter.Bodies, fmt.Sprintf(`(%s OR id BETWEEN %d AND %d) AND %s ORDER BY id`, idIn(changed), w.last+1, upTo, where), args...)
	for _, rec := range records {
		if rec.Status != Running {
			delete(w.running, rec.ID) // it ended between the two queries
		}
	}
	w.last = upTo
	return slices.DeleteFunc(records, w.filter.rejects), upTo < newest, err
}

// watch adds the running rows after one id and up to another, and returns those it knew that changed.
func (w *Follower) watch(after, upTo int64) (changed []int64, err error) {
	records, err := w.reader.records(false, `id IN (SELECT id FROM rpc_events INDEXED BY unfinished WHERE ok IS NULL AND id > ? AND id <= ?) OR `+
		idIn(slices.Collect(maps.Keys(w.running))), after, upTo)
	if err != nil {
		return nil, err
	}
	running := map[int64]string{}
	for _, rec := range records {
		if verdict, known := w.running[rec.ID]; known && (rec.Status != Running || rec.Verdict != verdict) {
			changed = append(changed, rec.ID)
		}
		if rec.Status == Running {
			running[rec.ID] = rec.Verdict
		}
	}
	w.running = running
	return changed, nil
}
