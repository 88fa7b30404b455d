package blackbox

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

// A speller writes one request in many ways: some mean the same, and some mean
// different things to different parsers.
type speller struct {
	*rand.Rand
	// tricks allows the second kind.
	tricks bool
}

func (s speller) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s speller) space() string { return s.pick("", "", "", " ", "\t", "\r") }

func (s speller) text(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case s.IntN(5) == 0:
			fmt.Fprintf(&quoted, s.pick(`\u%04x`, `\u%04X`), r)
		case r == '/':
			quoted.WriteString(s.pick("/", `\/`))
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

// A member has a value, and a decoy that a trick may put beside it.
type member struct{ key, value, decoy string }

func (s speller) object(members ...member) string {
	var written []string
	add := func(key, value string) {
		written = append(written, s.space()+s.text(key)+s.space()+":"+s.space()+value+s.space())
	}
	for _, m := range members {
		if !s.tricks || m.decoy == "" || s.IntN(3) > 0 {
			add(m.key, m.value)
			continue
		}
		twin := s.pick(m.key, m.key, strings.ToUpper(m.key), strings.Replace(m.key, "s", "ſ", 1))
		if s.IntN(2) == 0 {
			m.value, m.decoy = m.decoy, m.value
		}
		add(m.key, m.value)
		add(twin, m.decoy)
	}
	s.Shuffle(len(written), func(i, j int) { written[i], written[j] = written[j], written[i] })
	return "{" + strings.Join(written, ",") + "}"
}

// call spells a tool and its arguments. Those that policy refuses have "drop",
// "hidden" or "write" for a name, or a path in /etc or the number 7 for an argument.
func (s speller) call(allowed bool) (tool, arguments string) {
	tool, path, number := "a_look", "/srv/x", "8"
	if !allowed {
		switch s.IntN(3) {
		case 0:
			tool = s.pick("a_drop", "a_hidden", "a_write")
		case 1:
			path = "/etc/passwd"
		default:
			number = s.pick("7", "7.0", "70e-1", "0.7E+1", "7.00000000000000000001")
		}
	}
	return tool, s.object(member{"path", s.text(path), `"/srv/y"`}, member{"size", number, "9"})
}

func (s speller) params(tool, arguments string) []member {
	return []member{{"name", s.text(tool), `"a_look"`}, {"arguments", arguments, "{}"}}
}

// frame spells a whole request as a client of its era sends it.
func (s speller) frame(c *mcptest.Client, id int, params []member) string {
	if meta := message(c.Frame("0", "tools/call", "{}")).Get("params._meta"); meta.Exists() {
		params = append(params, member{key: "_meta", value: meta.Raw})
	}
	rest := s.object(member{"method", s.text("tools/call"), ""}, member{"params", s.object(params...), `{"name":"a_look"}`})
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s`, id, rest[1:])
}

func TestRefusedCallNeverReachesItsServer(t *testing.T) {
	t.Parallel()
	hinted := func(name string) string { return strings.Replace(lookTool, "look", name, 1) }
	srv := mcptest.Serve(t, serverSpec{Tools: []string{lookTool, hinted("drop"), hinted("hidden"), mcptest.Tool("write")}})
	home := mcptest.NewHome(t, object{
		"mcpServers": object{"a": srv.Entry(object{
			"excludeTools": []string{"hidden"},
			"policy":       object{"readOnly": true, "deny": []string{"drop", `look {"path":"/etc/*"}`, `look {"size":7}`}},
		})},
		"endpoints": object{"search": object{"search": true}},
	})
	home.RunHTTP()
	random := rand.New(rand.NewPCG(5, 5))
	// One call in four is harmless and plainly spelled, and has to get through.
	draw := func(n int) (s speller, allowed bool) { return speller{random, n%4 > 1}, n%4 == 0 }
	passed := 0
	check := func(way, request, answer string, allowed bool) {
		t.Helper()
		received := srv.Received("tools/call")
		if allowed && len(received) != passed+1 {
			t.Errorf("%s: a harmless call did not run: %s\n%s", way, request, answer)
		} else if !allowed && len(received) != passed {
			t.Errorf("%s: %s\nreached the server as %s", way, request, received[passed].Message)
		}
		passed = len(received)
	}

	for _, name := range slices.Sorted(maps.Keys(doors)) {
		for _, era := range []mcptest.Era{legacy, modern} {
			for _, endpoint := range []string{"", "search"} {
				c := doors[name](t, home, endpoint, clientSpec{Era: era})
				for n := range 120 {
					s, allowed := draw(n)
					params := s.params(s.call(allowed))
					if endpoint == "search" {
						params = s.params("call_tool", s.object(params...))
					}
					request := s.frame(c, 1000+n, params)
					check(fmt.Sprintln(name, era, endpoint), request, string(c.Send(request).Wait()), allowed)
				}
			}
		}
	}
	for n := range 24 {
		s, allowed := draw(n)
		tool, arguments := s.call(allowed)
		args := []string{"call", tool, arguments}
		if n%8 >= 4 {
			args = []string{"call", "-endpoint", "search", "call_tool", s.object(s.params(tool, arguments)...)}
		}
		stdout, stderr, _ := printed(home, args...)
		check("plug call", fmt.Sprint(args), stdout+stderr, allowed)
	}
}
