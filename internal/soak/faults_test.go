//go:build e2e && linux && !race

package soak

import (
	"strconv"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"mcplug/internal/bench/rig"
)

func (s *soak) allFaults() []func() {
	return []func(){
		func() { s.signal("killed-legacy", syscall.SIGKILL) },
		s.reload,
		func() { s.restartRemote("remote-legacy") },
		s.vanish,
		func() { s.signal("killed-modern", syscall.SIGKILL) },
		s.reload,
		func() { s.restartRemote("remote-modern") },
		s.vanish,
	}
}

// signal reaches the gateway's child of that name, if it has one just now.
func (s *soak) signal(name string, signal syscall.Signal) {
	for _, pid := range children(s.plug.Pid) {
		if strings.Contains(proc(pid, "cmdline"), s.ledger(name)) {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func (s *soak) restartRemote(name string) {
	if old := s.remotes[name]; old != nil {
		rig.Kill(old)
	}
	var err error
	s.remotes[name], err = s.others.Listen("tcp", s.addrs[name], s.command(name)...)
	s.must(err)
}

// reload changes what one server lists, and how others are launched. That also
// resets the backoff of those that are killed, which would else stay down.
func (s *soak) reload() {
	for _, name := range []string{"reloaded-legacy", "killed-legacy", "killed-modern"} {
		s.entries[name].(object)["env"] = object{"GENERATION": strconv.Itoa(s.faults)}
	}
	s.entries["steady-modern"].(object)["excludeTools"] = []string{[]string{"rows", "image"}[s.faults/4%2]}
	s.home.SetConfig(object{"server": object{"socket": s.socket}, "mcpServers": s.entries})
}

// vanish has a client of each kind hang up on a large result, and another on progress.
func (s *soak) vanish() {
	progress := rig.Call("steady-modern_progress", `{"size":100}`)
	progress.Progress = true
	for _, request := range []rig.Request{rig.Call("steady-legacy_text", `{"size":500000}`), progress} {
		for _, client := range s.ask(request) {
			client.Close()
		}
	}
}

// ask returns a client of each kind that has sent the request, and read nothing since.
func (s *soak) ask(request rig.Request) (clients []*rig.Client) {
	for n := range 4 {
		client, _, err := s.connect(n)
		s.must(err)
		_, err = client.Send(request)
		s.must(err)
		clients = append(clients, client)
	}
	return clients
}

// stall leaves clients waiting for a stopped server, and others not reading
// their results. Until resume, nobody else may notice.
func (s *soak) stall() (resume func()) {
	s.signal("frozen-legacy", syscall.SIGSTOP)
	s.Cleanup(func() { s.signal("frozen-legacy", syscall.SIGCONT) })
	// Both are more than a pipe or a socket holds.
	waiting := s.ask(rig.Call("frozen-legacy_echo", `{"tag":"thawed","pad":`+rig.Text(1<<20)+`}`))
	deaf := s.ask(rig.Call("steady-legacy_text", `{"size":8000000}`))
	return func() {
		s.signal("frozen-legacy", syscall.SIGCONT)
		for _, client := range waiting {
			for answered := false; !answered; {
				client.Extend()
				message, err := client.Receive()
				s.must(err)
				text := gjson.GetBytes(message, "result.content.0.text").Str
				if answered = text != ""; answered && text != "thawed" && !strings.Contains(text, "timed out") {
					s.Errorf("the stopped server's call got %s", message)
				}
			}
		}
		for _, client := range append(waiting, deaf...) {
			client.Close()
		}
	}
}
