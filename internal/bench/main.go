// Bench times a built plug beside a direct connection and two other gateways,
// and prints a Markdown table of medians. `make bench` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcplug/internal/bench/rig"
)

const (
	// A cell has at least leastSamples, unless its warm-up was slower than slow.
	leastSamples = 3
	slow         = time.Second
)

func main() {
	var err error
	switch args := os.Args; {
	case len(args) > 1 && args[1] == "serve":
		err = rig.Serve(args[2:])
	case len(args) == 4 && args[1] == "sdk":
		err = serveSDK(args[2], rig.Era(args[3]))
	default:
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var only, through regexp.Regexp
	flag.TextVar(&only, "only", regexp.MustCompile(""), "run the workloads whose names match `REGEXP`")
	flag.TextVar(&through, "columns", regexp.MustCompile(""), "fill the columns whose names match `REGEXP`")
	plug := flag.String("plug", "bin/plug", "the `PATH` of the program to time")
	budget := flag.Duration("time", 200*time.Millisecond, "how long to sample each cell, after a quarter of that to warm up")
	verbose := flag.Bool("v", false, "after a failure, print the programs' standard error")
	flag.Parse()
	path, err := filepath.Abs(*plug)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(workloads(), func(w workload) bool { return !only.MatchString(w.name) })
	t := table{columns: slices.DeleteFunc(columns(path), func(c column) bool { return !through.MatchString(c.name) })}
	if len(chosen) == 0 || len(t.columns) == 0 {
		return errors.New("nothing matches; the names are those in the full table")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	t.printHead()
	for _, w := range chosen {
		var rows [2][]cell
		for _, c := range t.columns {
			for i, measured := range measure(w, c, *budget, *verbose) {
				rows[i] = append(rows[i], measured)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		t.printRow(w, w.size, rows[0])
		t.printRow(w, 10*w.size, rows[1])
	}
	return t.printNotes()
}

// measure fills a column's two cells. Only that column's programs run meanwhile.
func measure(w workload, c column, budget time.Duration, verbose bool) (cells [2]cell) {
	if strings.HasPrefix(w.name, "command/") && c.name != "plug" {
		return [2]cell{{err: errAbsent}, {err: errAbsent}}
	}
	warmUp := budget/4 + c.warmUp
	var s *stage
	var err error
	for i, size := range []int{w.size, 10 * w.size} {
		if r := w.route; s == nil {
			if w.shape != nil {
				w.shape(&r, size)
			}
			if s, err = newStage(r); err == nil {
				err = c.set(s)
			}
		}
		var once sample
		if err == nil {
			once, err = w.prepare(s, size)
		}
		if cells[i].err = err; err == nil {
			cells[i], warmUp = median(once, warmUp, budget), budget/4
		}
		if verbose && cells[i].err != nil {
			fmt.Fprint(os.Stderr, s.Stderr.String())
		}
		if i == 1 || w.shape != nil || cells[i].err != nil {
			s.close()
			s = nil
		}
	}
	return cells
}

func median(once sample, warmUp, budget time.Duration) cell {
	gather := func(least int, limit time.Duration) (times []time.Duration, err error) {
		for start := time.Now(); err == nil && (len(times) < least || time.Since(start) < limit); {
			var took time.Duration
			took, err = once()
			times = append(times, took)
		}
		return times, err
	}
	times, err := gather(1, warmUp)
	if least := leastSamples; err == nil {
		if times[0] > slow {
			least = 1
		}
		times, err = gather(least, budget)
	}
	slices.Sort(times)
	return cell{median: times[len(times)/2], single: len(times) == 1, err: err}
}
