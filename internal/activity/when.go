package activity

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a bound of a [Filter] as a person writes it: an age such as
// 90m or 7d, or a date and time, which is in now's zone unless it names one.
// The empty text is no bound.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time; write an age such as 2h or 7d, or a date such as "2026-01-31 14:00"`, text)
}
