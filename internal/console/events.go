package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"mcplug/internal/activity"
	"mcplug/internal/control"
	"mcplug/internal/wire"
)

const (
	// rowPause is the least time between two reports of new rows.
	rowPause = 400 * time.Millisecond
	// tickEvery is how often a page is refreshed for what nothing reports, such as the time.
	tickEvery = 3 * time.Second
)

// events tells a browser what kind of thing has changed: "approvals", "status"
// or "activity". The owner counts as there to be asked for as long as it listens.
func (c *Console) events(w http.ResponseWriter, r *http.Request) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	changes := make(chan string)
	report := func(kind string) {
		select {
		case changes <- kind:
		case <-ctx.Done():
		}
	}
	workers.Go(func() {
		defer cancel() // the browser comes back, and has another try
		c.watchGateways(ctx, report)
	})
	workers.Go(func() { c.watchLog(ctx, report) })

	w.Header().Set("Content-Type", wire.EventStream)
	tick := time.NewTicker(tickEvery)
	defer tick.Stop()
	for {
		kind := "status"
		select {
		case kind = <-changes:
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		fmt.Fprintf(w, "data: %s\n\n", kind)
		_ = http.NewResponseController(w).Flush()
	}
}

func (c *Console) watchGateways(ctx context.Context, report func(string)) {
	var before []control.Approval
	_ = control.WatchAll(ctx, c.store, true, func(gateways []control.Running) {
		now := control.Waiting(gateways)
		if slices.EqualFunc(before, now, func(a, b control.Approval) bool { return a.ID == b.ID }) {
			report("status")
		} else {
			report("approvals")
		}
		before = now
	})
}

// watchLog gives up on a log that cannot be read, which its page explains.
func (c *Console) watchLog(ctx context.Context, report func(string)) {
	log, err := c.log()
	if err != nil {
		return
	}
	for {
		// Each follower starts at the end, so a busy log is never read through.
		follower, err := log.Follow(activity.Filter{Config: c.lastGood.Load().Path})
		if err != nil {
			return
		}
		report("activity")
		if _, err := follower.Next(ctx); err != nil {
			return
		}
		select {
		case <-time.After(rowPause):
		case <-ctx.Done():
		}
	}
}
