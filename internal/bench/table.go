package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A cell is one workload at one size, through one column.
type cell struct {
	median time.Duration
	single bool
	err    error
}

// A table prints its rows as they come.
type table struct {
	columns    []column
	notes      []string
	plugFailed bool
}

func (t *table) printHead() {
	fmt.Print("| Workload | Size |")
	for _, c := range t.columns {
		fmt.Printf(" %s |", c.name)
	}
	fmt.Printf(" Lead |\n|---|%s\n", strings.Repeat("--:|", len(t.columns)+2))
}

func (t *table) printRow(w workload, size int, cells []cell) {
	amount := humanize.Comma(int64(size)) + " " + w.unit
	if w.unit == "B" && size%1024 == 0 && size%1000 != 0 {
		amount = humanize.IBytes(uint64(size))
	} else if w.unit == "B" {
		amount = humanize.Bytes(uint64(size))
	}
	fmt.Printf("| %s | %s |", w.name, strings.Replace(amount, ".0 ", " ", 1))
	var direct, plug time.Duration
	var peers []time.Duration
	for i, c := range cells {
		name, text := t.columns[i].name, humanize.Comma(c.median.Microseconds())
		switch {
		case errors.Is(c.err, errAbsent):
			text = ""
		case c.err != nil:
			text = "fails"
			t.notes = append(t.notes, fmt.Sprintf("- %s, %s, %s: %.200s", w.name, amount, name, c.err))
			t.plugFailed = t.plugFailed || name == "plug"
		case name == "Direct":
			direct = c.median
		case name == "plug":
			plug = c.median
		default:
			peers = append(peers, c.median)
		}
		if c.single && c.err == nil {
			text += "†"
		}
		fmt.Printf(" %s |", text)
	}
	if len(peers) > 0 && direct > 0 && plug > direct {
		fmt.Printf(" %.1f×", float64(slices.Min(peers)-direct)/float64(plug-direct))
	}
	fmt.Println(" |")
}

func (t *table) printNotes() error {
	fmt.Print("\nMedians in µs; † is a single run. Lead is the time that the faster peer adds to a direct connection, over the time that plug adds.\n\n")
	for _, note := range t.notes {
		fmt.Println(note)
	}
	if t.plugFailed {
		return errors.New("plug failed a workload; -v shows its log")
	}
	return nil
}
