package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"mcplug/internal/state"
)

const (
	// statusWait is how long a gateway has to describe itself.
	statusWait = 5 * time.Second
	// findEvery is how often [WatchAll] looks for new gateways.
	findEvery = 100 * time.Millisecond
)

// A Running is a gateway as it last described itself, and the way to reach it.
type Running struct {
	Client Client `json:"-"`
	Status
	// Silent is set if it took the connection and did not answer. Only its PID is then known.
	Silent bool `json:"silent,omitempty"`
}

func byAge(a, b Running) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Client.Path, b.Client.Path))
}

// Statuses describes every gateway that runs on a config, the oldest first.
func Statuses(ctx context.Context, store *state.Store) ([]Running, error) {
	clients, err := Find(store)
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	all := make([]Running, len(clients))
	var asking sync.WaitGroup
	for i, client := range clients {
		asking.Go(func() {
			if status, err := client.Status(ctx); err == nil {
				all[i] = Running{Client: client, Status: status}
			} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				all[i] = Running{Client: client, Status: Status{Info: Info{PID: client.pid()}}, Silent: true}
			}
		})
	}
	asking.Wait()
	all = slices.DeleteFunc(all, func(r Running) bool { return r.Client == Client{} }) // it has just ended
	slices.SortFunc(all, byAge)
	return all, err
}

// WatchAll calls changed with every gateway that runs on a config, the oldest
// first: at once, and whenever one starts, changes or ends. It does so from the
// caller's goroutine, and returns nil when ctx ends. While an approver watches,
// every gateway puts its questions up, even one that has yet to be found.
func WatchAll(ctx context.Context, store *state.Store, approver bool, changed func([]Running)) error {
	if approver {
		leave, err := attend(store)
		if err != nil {
			return err
		}
		defer leave()
	}
	first, err := Statuses(ctx, store)
	if err != nil {
		return err
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// A report with no status says that the gateway has ended.
	type report struct {
		from   Client
		status *Status
	}
	reports := make(chan report)
	send := func(r report) {
		select {
		case reports <- r:
		case <-ctx.Done():
		}
	}
	known, watched := map[Client]Running{}, map[Client]bool{}
	watch := func(client Client) {
		watched[client] = true
		watchers.Go(func() {
			_ = client.Watch(ctx, approver, func(status Status) { send(report{client, &status}) })
			send(report{client, nil})
		})
	}
	first = slices.DeleteFunc(first, func(r Running) bool { return r.Silent })
	for _, running := range first {
		known[running.Client] = running
		watch(running.Client)
	}
	changed(first)

	tick := time.NewTicker(findEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
			found, _ := find(store, watched) // a state directory that was removed may come back
			for _, client := range found {
				watch(client)
			}
		case r := <-reports:
			if r.status != nil {
				known[r.from] = Running{Client: r.from, Status: *r.status}
			} else {
				delete(known, r.from)
				delete(watched, r.from)
			}
			changed(slices.SortedFunc(maps.Values(known), byAge))
		}
	}
}
