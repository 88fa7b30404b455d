package console

import (
	"fmt"
	"strconv"
	"time"

	"mcplug/internal/activity"
)

// maxBars fits an hour, and the minute that has just begun.
const maxBars = 61

// A chart is a histogram in a box that is one unit wide for each bar, and 100 high.
type chart struct {
	Bars                []bar
	From, To            string
	Calls, Errors, Peak int64
}

// Width is that of a bar within its unit. A lone bar does not fill the box.
func (c chart) Width() float64 { return float64(min(8, len(c.Bars))) / 10 }

// Inset centres a bar in its unit.
func (c chart) Inset() string { return fmt.Sprintf("%.2f", (1-c.Width())/2) }

type bar struct {
	Title string
	// Link narrows the page to the bar's time. It is empty if nothing happened then.
	Link         string
	Height, Fail float64
}

func newChart(v *visit, counts []activity.Bar, width time.Duration) chart {
	layout := "15:04"
	if time.Since(counts[0].Start) > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	c := chart{From: counts[0].Start.Format(layout), To: counts[len(counts)-1].Start.Add(width).Format(layout)}
	for _, b := range counts {
		c.Calls, c.Errors, c.Peak = c.Calls+b.Calls, c.Errors+b.Errors, max(c.Peak, b.Calls)
	}
	height := func(n int64) float64 {
		if n == 0 {
			return 0
		}
		return float64(max(1000*n/c.Peak, 20)) / 10 // a single request still shows
	}
	stamp := func(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
	for _, b := range counts {
		drawn := bar{Height: height(b.Calls), Fail: height(b.Errors)}
		if b.Calls > 0 {
			drawn.Title = fmt.Sprintf("%s: %s, %s failed", b.Start.Format(layout), count(int(b.Calls), "request"), number(b.Errors))
			drawn.Link = v.With("from", stamp(b.Start), "to", stamp(b.Start.Add(width)), "before", "", "top", "", "id", "")
		}
		c.Bars = append(c.Bars, drawn)
	}
	return c
}
