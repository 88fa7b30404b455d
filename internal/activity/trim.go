package activity

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// Deletion goes in steps, so that other writers wait only briefly.
const (
	trimRows    = 2048
	vacuumPages = 512
)

const storeLimits = `INSERT INTO configs VALUES (?1,?2,?3) ON CONFLICT DO UPDATE
	SET retention_ms = ?2, max_bytes = ?3 WHERE retention_ms != ?2 OR max_bytes != ?3`

func (o Options) limits() []any {
	return []any{o.Config, o.Retention.Milliseconds(), int64(o.MaxMB) << 20}
}

// allTerms hops through the marks table from each term to the next.
const allTerms = `WITH RECURSIVE terms(term) AS (
	SELECT min(term) FROM marks UNION ALL
	SELECT (SELECT min(term) FROM marks WHERE term > terms.term) FROM terms WHERE term IS NOT NULL) `

// A trimmer deletes rows and gives their space back.
type trimmer struct {
	db *sql.DB
	// between runs after each step, and reports whether to go on.
	between func() (bool, error)
	stopped bool
	deleted int64
}

func (t *trimmer) pause() error {
	more, err := t.between()
	t.stopped = !more
	return err
}

// expire deletes the rows of each config that are older than it allows, and
// returns when to do so next.
func (t *trimmer) expire(own Options, now time.Time) (next time.Time, err error) {
	if _, err := t.db.Exec(storeLimits, own.limits()...); err != nil {
		return next, err
	}
	type limit struct {
		config      string
		retentionMS int64
	}
	limits, err := collect(t.db, func(rows *sql.Rows, l *limit) error { return rows.Scan(&l.config, &l.retentionMS) },
		`SELECT config, retention_ms FROM configs`)
	if err != nil {
		return next, err
	}
	wait := own.Retention
	for _, l := range limits {
		retention := time.Duration(l.retentionMS) * time.Millisecond
		if err := t.deleteBefore(l.config, now.Add(-retention).UnixMilli()); err != nil || t.stopped {
			return next, err
		}
		oldest, _, err := t.oldest(l.config, 0)
		if err != nil {
			return next, err
		}
		if oldest != 0 {
			// Rows that expire close together go together.
			wait = min(wait, max(time.UnixMilli(oldest).Add(retention).Sub(now), min(retention/20, time.Hour), tick))
		} else if _, err := t.db.Exec(`DELETE FROM configs WHERE config = ?1 AND config != ?2`, l.config, own.Config); err != nil {
			return next, err
		}
	}
	if t.deleted > 0 {
		if err := t.shrink(); err != nil {
			return next, err
		}
		_ = t.emptyWAL() // if a reader is in the way, later writes replace the WAL
	}
	return now.Add(wait), nil
}

// oldest finds the first row of config, or of any if that is empty, from an id on.
func (t *trimmer) oldest(config string, from int64) (ms, id int64, err error) {
	row := `SELECT ts_ms, id FROM rpc_events WHERE id >= ?2 AND ?1 = '' ORDER BY id LIMIT 1`
	if config != "" {
		row = `SELECT ts_ms, id FROM marks CROSS JOIN rpc_events ON id BETWEEN max(block << 6, ?2) AND (block << 6) + 63
			WHERE term = 'config=' || ?1 AND block >= ?2 >> 6 AND config = ?1 ORDER BY block, id LIMIT 1`
	}
	if err = t.db.QueryRow(row, config, from).Scan(&ms, &id); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return ms, id, err
}

// deleteBefore deletes the rows of config, or of all if that is empty, that began before a time.
func (t *trimmer) deleteBefore(config string, ms int64) error {
	_, last, err := idRange(t.db, 0, ms)
	for from := int64(0); err == nil && !t.stopped; from += trimRows {
		if _, from, err = t.oldest(config, from); err != nil || from == 0 || from > last {
			break
		}
		err = t.delete(from, min(last, from+trimRows-1), config, ms)
	}
	if err != nil || t.stopped {
		return err
	}
	return t.deleteRollups(config, ms)
}

func (t *trimmer) deleteRollups(config string, ms int64) error {
	_, err := t.db.Exec(`DELETE FROM rollups WHERE step_ms IN (60000, 3600000) AND ts_ms <= ?2 - step_ms AND ?1 IN ('', config)`, config, ms)
	return err
}

// delete is one step. A mark that outlives its row finds nothing, so only those of empty blocks go.
func (t *trimmer) delete(first, last int64, config string, beforeMS int64) error {
	err := transact(t.db, func(tx *sql.Tx) error {
		result, err := tx.Exec(`DELETE FROM rpc_events WHERE id BETWEEN ? AND ? AND ? IN ('', config) AND ts_ms < ?`, first, last, config, beforeMS)
		if err != nil {
			return err
		}
		n, _ := result.RowsAffected()
		t.deleted += n
		_, err = tx.Exec(allTerms+`DELETE FROM marks WHERE term IN terms AND block BETWEEN ?1 >> 6 AND ?2 >> 6
				AND NOT EXISTS (SELECT 1 FROM rpc_events WHERE id BETWEEN block << 6 AND (block << 6) + 63);
			DELETE FROM spans WHERE span BETWEEN ?1 >> 10 AND ?2 >> 10
				AND NOT EXISTS (SELECT 1 FROM rpc_events WHERE id BETWEEN span << 10 AND (span << 10) + 1023)`, first, last)
		return err
	})
	if err != nil {
		return err
	}
	return t.pause()
}

type usage struct{ file, free, limit, first, last int64 }

func (t *trimmer) usage() (u usage, err error) {
	// The largest limit counts, so that one config cannot wipe another's rows.
	err = t.db.QueryRow(`SELECT page_count * page_size, freelist_count * page_size,
			(SELECT coalesce(max(max_bytes), 0) FROM configs),
			(SELECT coalesce(min(id), 0) FROM rpc_events), (SELECT coalesce(max(id), 0) FROM rpc_events)
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&u.file, &u.free, &u.limit, &u.first, &u.last)
	return u, err
}

// fit deletes the oldest rows of a file that is nearly full. New rows reuse
// their pages, so the file is shrunk only if it is over the limit.
func (t *trimmer) fit(own Options) error {
	for deleted := false; !t.stopped; deleted = true {
		u, err := t.usage()
		if err != nil {
			return err
		}
		limit := max(u.limit, int64(own.MaxMB)<<20)
		if u.file-u.free > limit/20*19 && u.last > 0 {
			if err := t.delete(u.first, u.first+min(trimRows, (u.last-u.first)/20), "", math.MaxInt64); err != nil {
				return err
			}
			continue
		}
		if deleted {
			ms, _, err := t.oldest("", 0)
			if err := errors.Join(err, t.deleteRollups("", ms)); err != nil {
				return err
			}
		}
		if u.file > limit {
			return t.shrink()
		}
		break
	}
	return nil
}

// shrink cuts the free pages off the file.
func (t *trimmer) shrink() error {
	for before := int64(math.MaxInt64); !t.stopped; {
		u, err := t.usage()
		if err != nil {
			return err
		}
		if u.free == 0 || u.free >= before {
			_, err := t.db.Exec(`PRAGMA wal_checkpoint(passive)`) // the file shrinks here
			return err
		}
		before = u.free
		if _, err := t.db.Exec(fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, vacuumPages)); err != nil {
			return err
		}
		if err := t.pause(); err != nil {
			return err
		}
	}
	return nil
}

// emptyWAL removes the last copies of deleted rows.
func (t *trimmer) emptyWAL() error {
	var busy, frames, moved int
	err := t.db.QueryRow(`PRAGMA wal_checkpoint(truncate)`).Scan(&busy, &frames, &moved)
	if busy != 0 || code(err) == sqlite3.SQLITE_BUSY {
		return errors.New("another program is reading it, so deleted rows remain in its -wal file; close that and purge again")
	}
	return err
}

// Purge deletes the rows of config, or all rows if that is empty, from the disk, and counts them.
func (r *Reader) Purge(config string) (int64, error) {
	t := trimmer{db: r.db, between: func() (bool, error) {
		time.Sleep(5 * time.Millisecond) // lets a gateway in
		return true, nil
	}}
	err := t.deleteBefore(config, math.MaxInt64)
	if err == nil {
		// Unlike shrink, VACUUM also rewrites the pages that stay.
		_, err = r.db.Exec(`DELETE FROM configs WHERE ?1 IN ('', config); UPDATE totals SET lost = 0 WHERE ?1 = ''; VACUUM`, config)
	}
	if err == nil {
		err = t.emptyWAL()
	}
	return t.deleted, explain(r.path, err)
}
