package activity

import (
	"database/sql"
	"errors"
	"time"
)

// A Period selects finished requests to sum up. Since and Until are widened to
// whole minutes, or to whole hours if they are more than six hours apart.
type Period struct {
	// Config and Server are empty for all.
	Config, Server string
	// Until is now if zero.
	Since, Until time.Time
}

// A Bar counts the requests that began in one step of time.
type Bar struct {
	Start  time.Time `json:"start"`
	Calls  int64     `json:"calls"`
	Errors int64     `json:"errors"`
}

// ServerStats sums up one server's requests. The percentiles are estimates
// from sixteen classes of duration; the rest is exact.
type ServerStats struct {
	Server string  `json:"server"`
	Calls  int64   `json:"calls"`
	Errors int64   `json:"errors"`
	MeanMS float64 `json:"mean_ms"`
	P50MS  float64 `json:"p50_ms"`
	P95MS  float64 `json:"p95_ms"`
	MaxMS  float64 `json:"max_ms"`
}

const inPeriod = ` FROM rollups WHERE step_ms = ?1 AND ts_ms >= ?2 AND ts_ms < ?3 AND ?4 IN ('', config) AND ?5 IN ('', server_name) `

// bounds are in milliseconds.
func (p Period) bounds() (step, since, until int64) {
	if p.Until.IsZero() {
		p.Until = time.Now()
	}
	if step = time.Minute.Milliseconds(); p.Until.Sub(p.Since) > 6*time.Hour {
		step = time.Hour.Milliseconds()
	}
	since = max(p.Since.UnixMilli(), 0)
	return step, since - since%step, p.Until.UnixMilli() + 1
}

// Histogram divides p into at most n bars of equal width, a whole number of
// minutes or hours, and returns them all, empty ones too.
func (r *Reader) Histogram(p Period, n int) (bars []Bar, width time.Duration, err error) {
	step, since, until := p.bounds()
	if n < 1 || until <= since {
		return nil, 0, errors.New("a histogram needs a bar, and a start before its end")
	}
	ms := ((until-since-1)/step/int64(n) + 1) * step
	for start := since; start < until; start += ms {
		bars = append(bars, Bar{Start: time.UnixMilli(start)})
	}
	_, err = collect(r.db, func(rows *sql.Rows, _ *struct{}) error {
		var start, calls, failed int64
		if err := rows.Scan(&start, &calls, &failed); err != nil {
			return err
		}
		bar := &bars[(start-since)/ms]
		bar.Calls, bar.Errors = bar.Calls+calls, bar.Errors+failed
		return nil
	}, `SELECT ts_ms, sum(calls), sum(errors)`+inPeriod+`GROUP BY ts_ms`, step, since, until, p.Config, p.Server)
	return bars, time.Duration(ms) * time.Millisecond, explain(r.path, err)
}

// Servers sums up each server that had a request in p, by name.
func (r *Reader) Servers(p Period) ([]ServerStats, error) {
	step, since, until := p.bounds()
	stats, err := collect(r.db, func(rows *sql.Rows, s *ServerStats) error {
		var t tally
		if err := rows.Scan(append([]any{&s.Server}, t.fields()...)...); err != nil {
			return err
		}
		*s = ServerStats{s.Server, t.calls, t.errors, t.totalMS / float64(t.calls), t.percentile(0.5), t.percentile(0.95), t.maxMS}
		return nil
	}, `SELECT server_name, max(max_ms)`+tallyColumns("sum(%s)")+inPeriod+`AND server_name != '' GROUP BY server_name ORDER BY server_name`,
		step, since, until, p.Config, p.Server)
	return stats, explain(r.path, err)
}

// percentile takes the durations in a class to be spread evenly.
func (t *tally) percentile(share float64) float64 {
	rank, low := share*float64(t.calls), 0.0
	for i, n := range t.byClass {
		high := t.maxMS
		if i < len(classes) {
			high = min(high, classes[i])
		}
		if rank <= float64(n) {
			return low + (high-low)*rank/float64(n)
		}
		rank, low = rank-float64(n), high
	}
	return t.maxMS
}
