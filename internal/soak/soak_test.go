//go:build e2e && linux && !race

package soak

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcplug/internal/bench/rig"
	"mcplug/internal/child"
	"mcplug/internal/mcptest"
)

var calls = flag.Int("calls", 30_000, "how many calls the soak makes")

const (
	clients = 64
	// A socket's client has pipelined calls open at once.
	pipelined  = 4
	faultEvery = 2_000
)

// The servers that are called. A name says what is done to the server, and its era.
var servers = []string{"steady-legacy", "steady-modern", "reloaded-legacy", "killed-legacy", "killed-modern", "remote-legacy", "remote-modern"}

// A soak is a gateway, its servers, and the fate of each call.
type soak struct {
	*testing.T
	home    *mcptest.Home
	plug    *mcptest.Plug
	socket  string
	entries object
	// others has the HTTP servers, which plug does not start.
	others  *rig.Home
	remotes map[string]*child.Process
	addrs   map[string]string

	// A call's tag is its number, and its place in succeeded.
	made, failed atomic.Int64
	succeeded    []bool
	due          chan struct{}
	faults       int
}

func TestSoak(t *testing.T) {
	s := start(t)
	s.load(*calls / 5)
	before := s.rest(footprint{math.MaxInt, math.MaxInt, math.MaxInt, 0})

	resume := s.stall()
	began, from := time.Now(), s.made.Load()
	s.load(*calls)
	t.Logf("%d calls, of which %d met a dead server; %d faults; %.0f calls a second",
		s.made.Load(), s.failed.Load(), s.faults, float64(s.made.Load()-from)/time.Since(began).Seconds())
	resume()

	most := footprint{before.goroutines + 2, before.descriptors + 2, before.heapKiB + 2<<10, 0}
	after := s.rest(most)
	t.Logf("after a fifth: %+v", before)
	t.Logf("at the end:    %+v", after)
	t.Logf("peak resident: %d MiB; lost log rows: %d", number(proc(s.plug.Pid, "status"), "VmHWM:")>>10, s.metric("mcplug_log_rows_lost_total"))
	if !after.within(most) {
		t.Error("the gateway has grown")
	}
	s.audit()
	if left := children(s.plug.Pid); len(left) != len(s.entries)-len(s.remotes) {
		t.Errorf("the gateway has %d children", len(left))
	}
	if status := s.plug.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func start(t *testing.T) *soak {
	s := &soak{
		T: t, home: mcptest.NewHome(t, nil), entries: object{}, remotes: map[string]*child.Process{}, addrs: map[string]string{},
		succeeded: make([]bool, *calls+2*clients*pipelined), due: make(chan struct{}, 1),
	}
	var err error
	s.others, err = rig.NewHome()
	s.must(err)
	t.Cleanup(s.others.Close)
	s.socket = filepath.Join(s.home.Dir, "plug.sock")
	for _, name := range append(servers, "frozen-legacy") {
		if strings.HasPrefix(name, "remote") {
			s.addrs[name] = rig.FreeAddr()
			s.entries[name] = object{"url": "http://" + s.addrs[name] + "/mcp"}
			s.restartRemote(name)
		} else {
			s.entries[name] = rig.Entry(s.command(name))
		}
	}
	s.reload()
	s.plug = s.home.RunHTTP()
	mcptest.Eventually(t, "the socket", func() bool { _, err := os.Stat(s.socket); return err == nil })
	return s
}

func (s *soak) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *soak) ledger(name string) string { return filepath.Join(s.home.Dir, name+".ledger") }

func (s *soak) command(name string) []string {
	server := &rig.Server{Era: rig.Legacy, Addr: s.addrs[name], Ledger: s.ledger(name)}
	if strings.HasSuffix(name, "modern") {
		server.Era = rig.Modern
	}
	return server.Command()
}

// connect gives each of four clients in a row another pair of era and transport.
func (s *soak) connect(n int) (c *rig.Client, overHTTP bool, err error) {
	era := []rig.Era{rig.Legacy, rig.Modern}[n%2]
	if n%4 >= 2 {
		c, err = rig.Dial(s.home.URL, "", era)
		return c, true, err
	}
	conn, err := net.Dial("unix", s.socket)
	if err == nil {
		c, err = rig.Connect(conn, conn, era)
	}
	return c, false, err
}

// load has all the clients call until total calls have been made, and causes faults meanwhile.
func (s *soak) load(total int) {
	var callers sync.WaitGroup
	for n := range clients {
		callers.Go(func() {
			if err := s.call(n, total); err != nil {
				s.Errorf("client %d: %v", n, err)
			}
		})
	}
	done := make(chan struct{})
	go func() { callers.Wait(); close(done) }()
	defer callers.Wait()
	for faults := s.allFaults(); ; s.faults++ {
		select {
		case <-s.due:
			faults[s.faults%len(faults)]()
		case <-done:
			if s.Failed() {
				s.FailNow()
			}
			return
		}
	}
}

type openCall struct {
	server string
	tag    int
}

func (s *soak) call(n, total int) error {
	client, overHTTP, err := s.connect(n)
	if err != nil {
		return err
	}
	defer client.Close()
	random, open := rand.New(rand.NewPCG(uint64(n), uint64(total))), map[int]openCall{}
	for int(s.made.Load()) < total && !s.Failed() {
		for len(open) == 0 || len(open) < pipelined && !overHTTP {
			call := openCall{servers[random.IntN(len(servers))], int(s.made.Add(1))}
			if call.tag%faultEvery == faultEvery/2 {
				select {
				case s.due <- struct{}{}:
				default:
				}
			}
			id, err := client.Send(echo(call.server, strconv.Itoa(call.tag)))
			if open[id] = call; err != nil {
				return err
			}
		}
		for len(open) > 0 {
			if err := s.take(client, open); err != nil {
				return err
			}
		}
		if overHTTP {
			if extra, err := client.Receive(); !errors.Is(err, io.EOF) {
				return fmt.Errorf("after the answer came %q, %w", extra, err)
			}
		}
	}
	return nil
}

func echo(server, tag string) rig.Request { return rig.Call(server+"_echo", `{"tag":"`+tag+`"}`) }

// take reads a message, which must be a notification or the answer to an open call.
func (s *soak) take(client *rig.Client, open map[int]openCall) error {
	message, err := client.Receive()
	if err != nil {
		return fmt.Errorf("no answer to %v: %w", open, err)
	}
	id := gjson.GetBytes(message, "id")
	call, ok := open[int(id.Int())]
	delete(open, int(id.Int()))
	mortal := strings.HasPrefix(call.server, "killed") || strings.HasPrefix(call.server, "remote")
	switch text := gjson.GetBytes(message, "result.content.0.text").Str; {
	case !id.Exists():
	case ok && text == strconv.Itoa(call.tag):
		s.succeeded[call.tag] = true
	case ok && mortal && gjson.GetBytes(message, "result.isError").Bool() && strings.Contains(text, call.server):
		s.failed.Add(1)
	default:
		return fmt.Errorf("%v got %s", call, message)
	}
	return nil
}

// audit compares what the servers ran with what the clients were told.
func (s *soak) audit() {
	runs := make([]uint8, len(s.succeeded))
	for _, name := range servers {
		text, err := os.ReadFile(s.ledger(name))
		s.must(err)
		for line := range strings.FieldsSeq(string(text)) {
			if tag, err := strconv.Atoi(line); err == nil {
				runs[tag]++
			}
		}
	}
	for tag, n := range runs {
		if n > 1 || n == 0 && s.succeeded[tag] {
			s.Fatalf("call %d ran %d times", tag, n)
		}
	}
	if s.failed.Load() == 0 {
		s.Error("no call met a fault")
	}
}

type footprint struct{ goroutines, descriptors, heapKiB, residentMiB int }

func (f footprint) within(most footprint) bool {
	return f.goroutines <= most.goroutines && f.descriptors <= most.descriptors && f.heapKiB <= most.heapKiB
}

// rest returns the gateway's footprint with no clients and every server up, once it is within most or has had time to be.
func (s *soak) rest(most footprint) (f footprint) {
	for name := range s.remotes {
		s.restartRemote(name) // which empties the pool of connections to it
	}
	client, _, err := s.connect(2)
	s.must(err)
	defer client.Close()
	for _, name := range servers {
		mcptest.Eventually(s.T, name, func() bool { _, err := client.Do(echo(name, "rest")); return err == nil })
	}
	for deadline := time.Now().Add(mcptest.Patience); ; {
		for range 5_000 { // garbage enough for the collections that empty the buffer pools
			_, err := client.Do(echo(servers[0], "rest"))
			s.must(err)
		}
		fds, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.plug.Pid))
		last := f
		f = footprint{s.metric("go_goroutines"), len(fds), s.metric("go_gc_heap_live_bytes") >> 10, number(proc(s.plug.Pid, "status"), "VmRSS:") >> 10}
		settled := f.goroutines == last.goroutines && f.descriptors == last.descriptors && f.heapKiB > last.heapKiB*9/10
		if settled && f.within(most) && s.metric("mcplug_requests_in_flight") == 0 || time.Now().After(deadline) {
			return f
		}
	}
}

func (s *soak) metric(name string) int {
	resp, err := http.Get(strings.TrimSuffix(s.home.URL, "mcp") + "metrics")
	s.must(err)
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	if !strings.Contains(string(text), "\n"+name+" ") {
		s.Fatalf("no %s in %s", name, text)
	}
	return number(string(text), "\n"+name+" ")
}
