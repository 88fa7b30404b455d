package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcplug/internal/activity"
	"mcplug/internal/control"
	"mcplug/internal/policy"
	"mcplug/internal/wire"
)

const (
	pageRows = 50
	// searchBudget is how long a page looks for text before it offers to look further.
	searchBudget = 60 * time.Millisecond
)

// A span is one choice of how far back to look. Its Value is for [activity.ParseTime].
type span struct{ Value, Label string }

func spans() []span {
	return []span{{"15m", "Last 15 minutes"}, {"1h", "Last hour"}, {"24h", "Last 24 hours"}, {"7d", "Last 7 days"}, {"30d", "Last 30 days"}}
}

// A menu is a filter with the values that the log has for it.
type menu struct {
	Name, All, Chosen string
	Values            []string
}

type activityView struct {
	*visit
	Filter activity.Filter
	// Since is the chosen one of Spans.
	Since string
	Spans []span
	Menus []menu
	Chart chart
	Stats []activity.ServerStats
	Rows  []row
	// Open is the row whose bodies are shown, and Older where the next page starts.
	Open  *row
	Older string
	// Top, given as "top", holds the list still while a row is open.
	Top string
	// Unused is set if the config has no rows at all. Lost counts those that are missing.
	Unused bool
	Lost   int64
}

func (v *visit) number(field string) int64 {
	n, _ := strconv.ParseInt(v.FormValue(field), 10, 64)
	return n
}

func (c *Console) activityPage(v *visit) (view activityView, err error) {
	v.Title, v.Section = "Activity", "activity"
	log, err := c.log()
	if err != nil {
		return view, err
	}
	view = activityView{visit: v, Spans: spans()}
	if err := view.readFilter(log); err != nil {
		return view, err
	}
	var reads errgroup.Group
	reads.Go(func() error { return view.readRows(log) })
	reads.Go(func() error { return view.readSums(log) })
	err = reads.Wait()
	return view, err
}

func (view *activityView) readFilter(log *activity.Reader) (err error) {
	f := &view.Filter
	*f = activity.Filter{
		Config: view.Config.Path, Server: view.FormValue("server"), Tool: view.FormValue("tool"), Client: view.FormValue("client"),
		Status: activity.Status(view.FormValue("outcome")), Text: view.text("q"), Bodies: true,
	}
	newest, err := log.List(activity.Filter{Config: f.Config}, activity.Cursor{Limit: 1})
	if view.Unused = len(newest.Records) == 0; err != nil {
		return err
	}
	if view.Since = view.FormValue("since"); view.Since == "" && !view.Unused {
		view.Since = usualSpan(log, newest.Records[0])
	}
	if f.Since, err = activity.ParseTime(cmp.Or(view.Since, view.Spans[0].Value), time.Now()); err != nil {
		return err
	}
	if from, to := view.number("from"), view.number("to"); to > 0 {
		f.Since, f.Until = time.UnixMilli(from), time.UnixMilli(to)
	}
	for _, m := range []struct {
		name  string
		field activity.Field
	}{{"server", activity.FieldServer}, {"tool", activity.FieldTool}, {"client", activity.FieldClient}} {
		values, err := log.Values(m.field)
		if err != nil {
			return err
		}
		chosen := view.FormValue(m.name)
		if chosen != "" && !slices.Contains(values, chosen) {
			values = append(values, chosen)
		}
		view.Menus = append(view.Menus, menu{m.name, "All " + m.name + "s", chosen, values})
	}
	view.Menus = append(view.Menus, menu{"outcome", "All outcomes", string(f.Status), []string{"ok", "error", "running", "interrupted"}})
	return f.Check()
}

// usualSpan is the shortest that has the newest row, but at least an hour unless the whole log is younger than the first.
func usualSpan(log *activity.Reader, newest activity.Record) (value string) {
	for i, s := range spans() {
		value = s.Value
		since, _ := activity.ParseTime(value, time.Now())
		if i == 0 {
			if older, _ := log.List(activity.Filter{Config: newest.Config, Until: since}, activity.Cursor{Limit: 1}); len(older.Records) > 0 {
				continue
			}
		}
		if newest.Time.After(since) {
			break
		}
	}
	return value
}

func (view *activityView) readRows(log *activity.Reader) error {
	before := cmp.Or(view.number("top"), view.number("before"))
	page, err := log.List(view.Filter, activity.Cursor{Before: before, Limit: pageRows, Budget: searchBudget})
	if err != nil {
		return err
	}
	for _, record := range page.Records {
		r := row{record}
		if view.Rows = append(view.Rows, r); r.ID == view.number("id") {
			view.Open = &r
		}
	}
	if len(view.Rows) > 0 {
		view.Top = strconv.FormatInt(view.Rows[0].ID+1, 10)
	}
	if page.Next != 0 {
		view.Older = strconv.FormatInt(page.Next, 10)
	}
	view.Lost, err = log.Lost()
	return err
}

func (view *activityView) readSums(log *activity.Reader) (err error) {
	f := view.Filter
	period := activity.Period{Config: f.Config, Server: f.Server, Since: f.Since}
	if !f.Until.IsZero() {
		period.Until = f.Until.Add(-time.Millisecond) // which is inclusive here
	}
	bars, width, err := log.Histogram(period, maxBars)
	if err != nil {
		return err
	}
	view.Chart = newChart(view.visit, bars, width)
	view.Stats, err = log.Servers(period)
	slices.SortStableFunc(view.Stats, func(a, b activity.ServerStats) int { return cmp.Compare(b.Calls, a.Calls) })
	return err
}

// A row is a request as the page shows it.
type row struct{ activity.Record }

func (r row) Outcome() badge {
	if r.Status == activity.Running && r.Verdict == policy.VerdictAsking {
		return badge{"Waiting", "warn"}
	}
	return map[activity.Status]badge{
		activity.OK: {"OK", "good"}, activity.Failed: {"Error", "bad"}, activity.Running: {"Running", "busy"}, activity.Interrupted: {"Interrupted", "warn"},
	}[r.Status]
}

func (r row) Running() bool { return r.Status == activity.Running }

func (r row) Ended() bool { return r.Status == activity.OK || r.Status == activity.Failed }

func (r row) Replayable() bool { return r.Method == wire.CallTool && r.Server != "" }

func (r row) RequestCut() bool { return r.RequestBytes > activity.MaxRequest }

func (r row) ResponseCut() bool { return r.ResponseBytes > activity.MaxResponse }

// params is nil unless the whole request was kept.
func (r row) params() *wire.Object {
	request, _ := wire.ParseObject([]byte(r.Request))
	return request.Child("params")
}

// Gist is the start of a call's arguments.
func (r row) Gist() string {
	arguments := r.params().Child("arguments")
	var values []string
	for _, name := range arguments.Names() {
		values = append(values, cmp.Or(arguments.String(name), name+": "+string(arguments.Get(name))))
	}
	return summary(strings.Join(strings.Fields(strings.Join(values, ", ")), " "))
}

// record returns the row with that id, if it is this config's.
func (c *Console) record(v *visit, field string) (row, error) {
	log, err := c.log()
	if err != nil {
		return row{}, err
	}
	record, err := log.Get(v.number(field))
	if err == nil && record.Config != v.Config.Path {
		err = fmt.Errorf("request %d belongs to another config", record.ID)
	}
	return row{record}, err
}

func (c *Console) stopCall(v *visit) (reply, error) {
	r, err := c.record(v, "id")
	if err != nil {
		return reply{}, err
	}
	err = control.ErrNotThere
	if i := slices.IndexFunc(v.Gateways, func(g control.Running) bool { return g.PID == r.PID }); i >= 0 && r.Running() {
		err = v.Gateways[i].Client.Stop(v.Context(), r.Call)
	}
	if errors.Is(err, control.ErrNotThere) {
		err = errors.New("the call has already ended")
	}
	return reply{Notice: "Stopped the call."}, err
}
