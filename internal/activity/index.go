package activity

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The sizes of a block of the marks table and of a span, as powers of two.
const (
	blockBits = 6
	spanBits  = 10
)

// A Field is a column whose values are indexed.
type Field string

// The indexed fields.
const (
	FieldConfig Field = "config"
	FieldServer Field = "server_name"
	FieldTool   Field = "tool"
	FieldClient Field = "client"
	fieldStatus Field = "status"
)

func (f Field) term(value string) string { return string(f) + "=" + value }

// classes are the upper bounds, in milliseconds, of all but the last duration class.
var classes = [...]float64{0.3, 1, 3, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 120_000}

// A tally sums up finished requests.
type tally struct {
	maxMS, totalMS float64
	calls, errors  int64
	byClass        [len(classes) + 1]int64
}

// fields points to the values of [tallyColumns].
func (t *tally) fields() []any {
	fields := []any{&t.maxMS, &t.totalMS, &t.calls, &t.errors}
	for i := range t.byClass {
		fields = append(fields, &t.byClass[i])
	}
	return fields
}

// tallyColumns lists the columns that are summed, after max_ms, each as format has it.
func tallyColumns(format string) string {
	var b strings.Builder
	for name := range strings.FieldsSeq("total_ms calls errors c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15") {
		fmt.Fprintf(&b, ", "+format, name)
	}
	return b.String()
}

// An index gathers what one batch adds to the marks, spans and rollups tables.
type index struct {
	config     string
	marks      map[string]*bitmap
	ok, failed *bitmap
	spans      map[int64]*[2]int64
	minutes    map[minute]*tally
}

type minute struct {
	ms     int64
	server string
}

// A bitmap is a set of row ids. A block may appear in it more than once.
type bitmap []block

type block struct{ number, bits int64 }

func (b *bitmap) add(id int64) {
	if n := len(*b); n == 0 || (*b)[n-1].number != id>>blockBits {
		*b = append(*b, block{number: id >> blockBits})
	}
	(*b)[len(*b)-1].bits |= 1 << (id % (1 << blockBits))
}

// A group is where rows with the same labels are indexed.
type group struct {
	server string
	marks  []*bitmap
}

func newIndex(config string) *index {
	x := &index{config: config, marks: map[string]*bitmap{}, spans: map[int64]*[2]int64{}, minutes: map[minute]*tally{}}
	x.ok, x.failed = entry(x.marks, fieldStatus.term(string(OK))), entry(x.marks, fieldStatus.term(string(Failed)))
	return x
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}

func (x *index) group(l labels) *group {
	g := &group{server: l.server}
	for _, c := range (Filter{Config: x.config, Server: l.server, Tool: l.tool, Client: l.client}).fields() {
		g.marks = append(g.marks, entry(x.marks, c.field.term(c.value)))
	}
	return g
}

func (x *index) add(g *group, c change) {
	r, ms := c.row, c.row.start.UnixMilli()
	for _, marks := range g.marks {
		marks.add(r.id)
	}
	if span := entry(x.spans, r.id>>spanBits); span[0] == 0 {
		*span = [2]int64{ms, ms}
	} else {
		*span = [2]int64{min(span[0], ms), max(span[1], ms)}
	}
	if !c.ended {
		return
	}
	t, took := entry(x.minutes, minute{ms - ms%time.Minute.Milliseconds(), g.server}), milliseconds(r.duration)
	class, _ := slices.BinarySearch(classes[:], took)
	t.maxMS, t.totalMS = max(t.maxMS, took), t.totalMS+took
	t.calls++
	t.byClass[class]++
	if r.ok {
		x.ok.add(r.id)
	} else {
		x.failed.add(r.id)
		t.errors++
	}
}

func (x *index) store(exec func(string, ...any) error) error {
	for term, blocks := range x.marks {
		for _, b := range *blocks {
			if err := exec(`INSERT INTO marks VALUES (?,?,?) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits`, term, b.number, b.bits); err != nil {
				return err
			}
		}
	}
	for span, times := range x.spans {
		if err := exec(`INSERT INTO spans VALUES (?,?,?) ON CONFLICT DO UPDATE
			SET first_ms = min(first_ms, excluded.first_ms), last_ms = max(last_ms, excluded.last_ms)`, span, times[0], times[1]); err != nil {
			return err
		}
	}
	rollUp := `INSERT INTO rollups VALUES (?,?,?,?,?` + tallyColumns("?%.0s") + `)
		ON CONFLICT DO UPDATE SET max_ms = max(max_ms, excluded.max_ms)` + tallyColumns("%[1]s = %[1]s + excluded.%[1]s")
	for m, t := range x.minutes {
		for _, step := range []int64{time.Minute.Milliseconds(), time.Hour.Milliseconds()} {
			if err := exec(rollUp, append([]any{step, m.ms - m.ms%step, x.config, m.server}, t.fields()...)...); err != nil {
				return err
			}
		}
	}
	return nil
}
