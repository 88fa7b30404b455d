package activity

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
)

const (
	defaultLimit = 50
	// A search looks at this many rows in one step, or the rows of this many marked blocks.
	scanRows   = 4096
	scanBlocks = 16
	maxText    = 1000
)

// A Filter selects rows. A field left empty selects all.
type Filter struct {
	// These match exactly.
	Config, Server, Tool, Client string
	Status                       Status
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
	// Text is looked for in the method, tool, error and bodies, ignoring ASCII case. It has no index.
	Text string
	// Bodies fills in each record's Request and Response.
	Bodies bool
}

// A Cursor says which page to list. The zero value is the newest 50 rows.
type Cursor struct {
	// Before is the Next of the page before.
	Before int64
	Limit  int
	// Budget, if set, ends a search after about this long, with a short page and a Next.
	Budget time.Duration
}

// A Page holds rows, newest first.
type Page struct {
	Records []Record `json:"records"`
	// Next is zero if there is nothing older to look at.
	Next int64 `json:"next,omitempty"`
}

type fieldValue struct {
	field Field
	value string
}

// fields are the columns to match, the likely rarest first.
func (f Filter) fields() []fieldValue {
	all := []fieldValue{{FieldTool, f.Tool}, {FieldServer, f.Server}, {FieldClient, f.Client}, {FieldConfig, f.Config}}
	return slices.DeleteFunc(all, func(c fieldValue) bool { return c.value == "" })
}

// Check refuses a filter that cannot be run.
func (f Filter) Check() error {
	if !slices.Contains([]Status{"", OK, Failed, Running, Interrupted}, f.Status) {
		return fmt.Errorf("unknown outcome %q: want ok, error, running or interrupted", f.Status)
	}
	if len(f.Text) > maxText {
		return fmt.Errorf("the text to look for has %d bytes; give at most %d", len(f.Text), maxText)
	}
	return nil
}

func (f Filter) unfinished() bool { return f.Status == Running || f.Status == Interrupted }

func (f Filter) times() (since, until int64) {
	since, until = math.MinInt64, math.MaxInt64
	if !f.Since.IsZero() {
		since = f.Since.UnixMilli()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMilli()
	}
	return since, until
}

// where is the filter as SQL, which cannot tell running from interrupted.
func (f Filter) where() (string, []any) {
	since, until := f.times()
	where, args := `ts_ms >= ? AND ts_ms < ?`, []any{since, until}
	for _, c := range f.fields() {
		where, args = where+` AND `+string(c.field)+` = ?`, append(args, c.value)
	}
	if f.unfinished() {
		where += ` AND ok IS NULL`
	} else if f.Status != "" {
		where, args = where+` AND ok = ?`, append(args, f.Status == OK)
	}
	if f.Text != "" {
		// Bodies are JSON, in which quotes and backslashes are escaped.
		var likes []string
		for _, text := range slices.Compact([]string{f.Text, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(f.Text)}) {
			pattern := "%" + strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`).Replace(text) + "%"
			for _, column := range []string{"method", "tool", "error", "request_json", "response_json"} {
				likes, args = append(likes, column+` LIKE ? ESCAPE '!'`), append(args, pattern)
			}
		}
		where += ` AND (` + strings.Join(likes, ` OR `) + `)`
	}
	return where, args
}

// terms are the marks that every matching row has.
func (f Filter) terms() (terms []string) {
	for _, c := range f.fields() {
		terms = append(terms, c.field.term(c.value))
	}
	switch f.Status {
	case Failed:
		terms = slices.Insert(terms, 0, fieldStatus.term(string(Failed)))
	case OK:
		terms = append(terms, fieldStatus.term(string(OK)))
	}
	return terms
}

// List returns a page of the rows that f selects.
func (r *Reader) List(f Filter, c Cursor) (Page, error) {
	if err := f.Check(); err != nil {
		return Page{}, err
	}
	page, err := r.list(f, c)
	return page, explain(r.path, err)
}

func (r *Reader) list(f Filter, c Cursor) (Page, error) {
	start, limit, page := time.Now(), cmp.Or(max(c.Limit, 0), defaultLimit), Page{Records: []Record{}}
	since, until := f.times()
	first, last, err := idRange(r.db, since, until)
	if err != nil {
		return page, err
	}
	if c.Before > 0 {
		last = min(last, c.Before-1)
	}
	where, args := f.where()
	for last >= first {
		ids, low, err := r.candidates(f, first, last)
		if err != nil {
			return page, err
		}
		want := limit - len(page.Records)
		found, err := r.records(f.Bodies, fmt.Sprintf(`%s AND %s ORDER BY id DESC LIMIT %d`, ids, where, want), args...)
		if err != nil {
			return page, err
		}
		if len(found) == want {
			low = found[want-1].ID
		}
		page.Records = append(page.Records, slices.DeleteFunc(found, f.rejects)...)
		last = low - 1
		if last >= first && (len(page.Records) == limit || c.Budget > 0 && time.Since(start) > c.Budget) {
			page.Next = low
			break
		}
	}
	return page, nil
}

func (f Filter) rejects(rec Record) bool { return f.Status != "" && rec.Status != f.Status }

// idRange bounds the ids of the rows that began in a stretch of time.
func idRange(db *sql.DB, since, until int64) (first, last int64, err error) {
	err = db.QueryRow(`SELECT coalesce(max(min(span) << 10, 1), 1), coalesce(min((max(span) << 10) + 1023, (SELECT last_id FROM totals)), 0)
		FROM spans WHERE last_ms >= ? AND first_ms < ?`, since, until).Scan(&first, &last)
	return first, last, err
}

// candidates returns SQL that selects every id from low to last that can match f.
func (r *Reader) candidates(f Filter, first, last int64) (ids string, low int64, err error) {
	terms := f.terms()
	switch {
	case f.unfinished():
		return fmt.Sprintf(`id IN (SELECT id FROM rpc_events INDEXED BY unfinished WHERE ok IS NULL AND id BETWEEN %d AND %d)`, first, last), first, nil
	case len(terms) == 0:
		low = max(first, last-scanRows+1)
		return fmt.Sprintf(`id BETWEEN %d AND %d`, low, last), low, nil
	}
	common, from, args := `m0.bits`, `marks m0`, []any{first >> blockBits, last >> blockBits, terms[0]}
	for i, term := range terms[1:] {
		common += fmt.Sprintf(` & m%d.bits`, i+1)
		from += fmt.Sprintf(` CROSS JOIN marks m%d ON m%[1]d.term = ?%d AND m%[1]d.block = m0.block AND %[3]s != 0`, i+1, i+4, common)
		args = append(args, term)
	}
	blocks, err := collect(r.db, func(rows *sql.Rows, b *block) error { return rows.Scan(&b.number, &b.bits) },
		fmt.Sprintf(`SELECT m0.block, %s FROM %s WHERE m0.term = ?3 AND m0.block BETWEEN ?1 AND ?2 ORDER BY m0.block DESC LIMIT %d`, common, from, scanBlocks), args...)
	if low = first; len(blocks) == scanBlocks {
		low = blocks[scanBlocks-1].number << blockBits
	}
	var marked []int64
	for _, b := range blocks {
		for rest := uint64(b.bits); rest != 0; rest &= rest - 1 {
			if id := b.number<<blockBits + int64(bits.TrailingZeros64(rest)); id <= last {
				marked = append(marked, id)
			}
		}
	}
	return idIn(marked), low, err
}

func idIn(ids []int64) string {
	list, _ := json.Marshal(ids)
	return `id IN (SELECT value FROM json_each('` + string(list) + `'))`
}
