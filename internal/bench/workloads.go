package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcplug/internal/bench/rig"
)

// A sample does the work once, and returns how long it took.
type sample func() (time.Duration, error)

// A workload is one row of the table at its size, and another at ten times that.
type workload struct {
	name  string
	route route
	size  int
	unit  string
	// prepare returns the sample for a size.
	prepare func(s *stage, size int) (sample, error)
	// shape, if set, makes the route depend on the size.
	shape func(r *route, size int)
}

func workloads() (all []workload) {
	add := func(name string, r route, size int, unit string, prepare func(*stage, int) (sample, error)) *workload {
		all = append(all, workload{name: name, route: r, size: size, unit: unit, prepare: prepare})
		return &all[len(all)-1]
	}
	for _, front := range []string{"stdio", "http"} {
		r := route{front: front}
		add(front+"/small", r, 100, "B", tool("text"))
		add(front+"/text", r, 1<<20, "B", tool("text"))
		add(front+"/rows", r, 5_000, "rows", tool("rows"))
		add(front+"/image", r, 10_000_000, "B", tool("image"))
		add(front+"/arguments", r, 1<<20, "B", largeArguments)
		add(front+"/resource", r, 10_000, "B", resource)
		add(front+"/prompt", r, 1_000, "B", prompt)
		add(front+"/progress", r, 10, "events", progress)
		add(front+"/behind-large", r, 1<<20, "B", behindLarge)
		add(front+"/legacy-to-modern", route{front: front, server: rig.Modern}, 100, "B", tool("text"))
		add(front+"/modern-to-legacy", route{front: front, client: rig.Modern}, 100, "B", tool("text"))
		add(front+"/modern-to-modern", route{front: front, client: rig.Modern, server: rig.Modern}, 100, "B", tool("text"))
		add(front+"/to-http", route{front: front, httpServer: true}, 100, "B", tool("text"))
	}
	add("http/to-http-progress", route{front: "http", httpServer: true}, 10, "events", progress)
	for _, caller := range []string{"private", "oauth", "oidc"} {
		add("http/"+caller, route{front: "http", caller: caller}, 100, "B", tool("text"))
	}
	add("bridge/small", route{front: "bridge"}, 100, "B", tool("text"))
	add("bridge/text", route{front: "bridge"}, 1<<20, "B", tool("text"))

	many, withTools := route{servers: 100}, func(r *route, size int) { r.tools = size }
	add("100-servers/list", many, 10_000, "tools", list).shape = withTools
	add("100-servers/call", many, 10_000, "tools", callAmongMany).shape = withTools

	withServers := func(r *route, size int) { r.servers, r.tools = size, 20*size }
	add("start/first", route{}, 10, "servers", launch(true)).shape = withServers
	add("start/again", route{}, 10, "servers", launch(false)).shape = withServers
	add("start/bridge", route{front: "bridge"}, 10, "servers", launch(false)).shape = withServers
	for _, line := range commands {
		name, _, _ := strings.Cut(line, " ")
		add("command/"+name, route{front: "bridge"}, 3, "servers", command(line)).shape = withServers
	}
	return all
}

// commands are those that end unattended, and can be repeated.
var commands = []string{
	"version", "help", "completion bash", "init -path starter.json", "ls", `call s0_text {"size":100}`, "enable s0",
	"token", "url s0", "grants", "secret ls", "log", "trust s0", "status", "approvals -json", "doctor",
	"import -dry-run mcplug.cfg.json", "install cursor -dry-run -no-probe",
}

// repeat times a request whose answer has at least least bytes, after events notifications.
func repeat(s *stage, request rig.Request, least, events int) (sample, error) {
	client, err := s.connect()
	return func() (time.Duration, error) {
		client.Others = 0
		start := time.Now()
		response, err := client.Do(request)
		took := time.Since(start)
		if err == nil && (len(response) < least || client.Others < events) {
			err = fmt.Errorf("the answer has only %d bytes, after %d notifications", len(response), client.Others)
		}
		return took, err
	}, err
}

func (s *stage) call(tool string, size int) rig.Request {
	return rig.Call(s.prefix+tool, fmt.Sprintf(`{"size":%d}`, size))
}

func tool(name string) func(*stage, int) (sample, error) {
	return func(s *stage, size int) (sample, error) { return repeat(s, s.call(name, size), size, 0) }
}

func largeArguments(s *stage, size int) (sample, error) {
	return repeat(s, rig.Call(s.prefix+"text", `{"size":100,"tag":`+rig.Text(size)+`}`), 100, 0)
}

func resource(s *stage, size int) (sample, error) {
	return repeat(s, rig.Request{Method: "resources/read", Target: fmt.Sprint(rig.ResourceURI, size)}, size, 0)
}

func prompt(s *stage, size int) (sample, error) {
	return repeat(s, rig.Request{Method: "prompts/get", Target: s.prefix + "text", Params: fmt.Sprintf(`"arguments":{"size":"%d"}`, size)}, size, 0)
}

func progress(s *stage, events int) (sample, error) {
	request := s.call("progress", events)
	request.Progress = true
	return repeat(s, request, 0, events)
}

var listTools = rig.Request{Method: "tools/list"}

// leastList is fewer bytes than that many tools take, and more than nine in ten of them.
func leastList(tools int) int { return tools * 250 }

func list(s *stage, tools int) (sample, error) { return repeat(s, listTools, leastList(tools), 0) }

func callAmongMany(s *stage, _ int) (sample, error) { return tool("text")(s, 100) }

// behindLarge times the slowest of the small calls that are made, one after
// another, while a large result is on its way from the same server.
func behindLarge(s *stage, size int) (sample, error) {
	large, small := s.call("text", size), s.call("text", 100)
	client, err := s.connect()
	if err != nil {
		return nil, err
	}
	// begin sends the large request, and returns a function that reports whether it has been answered.
	begin := func() (over func() bool, err error) {
		client.Others = 0
		_, err = client.Send(large)
		return func() bool { return client.Others > 0 }, err
	}
	var failure error
	if s.front == "http" {
		other, err := s.connect()
		if err != nil {
			return nil, err
		}
		begin = func() (func() bool, error) { //nolint:unparam // its error comes later, as failure
			done := make(chan error, 1)
			go func() { _, err := other.Do(large); done <- err }()
			return func() bool {
				select {
				case failure = <-done:
					return true
				default:
					return false
				}
			}, nil
		}
	}
	return func() (slowest time.Duration, err error) {
		over, err := begin()
		for done := false; !done && err == nil; done = over() {
			start := time.Now()
			_, err = client.Do(small)
			slowest = max(slowest, time.Since(start))
		}
		return slowest, cmp.Or(err, failure)
	}, nil
}

// launch times from the start of the program to the whole list of tools.
func launch(cold bool) func(*stage, int) (sample, error) {
	return func(s *stage, _ int) (sample, error) {
		return func() (time.Duration, error) {
			if cold {
				os.RemoveAll(filepath.Join(s.Dir, "state"))
			}
			start := time.Now()
			client, err := s.connect()
			if err != nil {
				return 0, err
			}
			defer s.StopLast()
			response, err := client.Do(listTools)
			took := time.Since(start)
			if got := gjson.GetBytes(response, "result.tools.#").Int(); err == nil && int(got) != s.tools {
				err = fmt.Errorf("%d tools are listed, of %d", got, s.tools)
			}
			return took, err
		}, nil
	}
}

// command times one of plug's commands to its end, while a gateway runs.
func command(line string) func(*stage, int) (sample, error) {
	return func(s *stage, _ int) (sample, error) {
		argv := append([]string{s.plug, "-config", s.Config}, strings.Fields(line)...)
		if _, err := s.Output(s.plug, "-config", s.Config, "ls"); err != nil { // which outlasts the gateway's start
			return nil, err
		}
		return func() (time.Duration, error) {
			start := time.Now()
			_, err := s.Output(argv...)
			return time.Since(start), err
		}, nil
	}
}
