package pin

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"mcplug/internal/state"
)

func open(t testing.TB, root, config string) *Pins {
	store, err := state.OpenAt(root, config)
	if err != nil {
		t.Fatal(err)
	}
	return Open(store)
}

// observe takes names and definitions in turn. It looks three times, since the
// first look writes the record and the second the note that the third uses.
func observe(t *testing.T, p *Pins, want string, pairs ...string) {
	t.Helper()
	tools := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		tools[pairs[i]] = []byte(pairs[i+1])
	}
	for range 3 {
		changes, err := p.Observe("s", tools)
		var got []string
		for _, c := range changes {
			got = append(got, fmt.Sprint(c.Kind, " ", c.Tool))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("%.80q: got %q, %v; want %q", pairs, got, err, want)
		}
	}
}

func review(t *testing.T, p *Pins) Review {
	t.Helper()
	r, err := p.Review("s")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTrustAcceptsWhatWasShown(t *testing.T) {
	root := t.TempDir()
	gateway, command := open(t, root, "a.json"), open(t, root, "a.json")
	observe(t, gateway, "", "a", `{"v":1}`, "b", `{}`)
	observe(t, gateway, "changed a, removed b, added c", "a", `{"v":2}`, "c", `{}`)
	observe(t, open(t, root, "other.json"), "", "z", `{}`)
	shown, stamp := review(t, command), gateway.Stamp()
	if want := "@@ -1,3 +1,3 @@\n {\n-  \"v\": 1\n+  \"v\": 2\n }\n"; shown.Changes[0].Diff != want {
		t.Errorf("got diff %q, want %q", shown.Changes[0].Diff, want)
	}

	observe(t, gateway, "changed a, removed b", "a", `{"v":3}`)
	if err := command.Trust("s", shown.Digest); !errors.Is(err, ErrStale) || gateway.Stamp() != stamp {
		t.Fatalf("trusting an old review gave %v", err)
	}
	if err := command.Trust("s", review(t, command).Digest); err != nil || gateway.Stamp() == stamp {
		t.Fatalf("trust gave %v, and stamp %q", err, gateway.Stamp())
	}
	observe(t, gateway, "changed a, added b", "a", `{"v":1}`, "b", `{}`)
	observe(t, gateway, "", "a", `{"v":3}`)
	if r := review(t, command); len(r.Changes) > 0 {
		t.Errorf("a change that was undone is still up for review: %v", r)
	}
}

func TestEmptyListsCount(t *testing.T) {
	p := open(t, t.TempDir(), "a.json")
	observe(t, p, "")
	observe(t, p, "added a", "a", `{}`)
	if err := p.Trust("s", review(t, p).Digest); err != nil {
		t.Fatal(err)
	}
	observe(t, p, "removed a")
	if r := review(t, p); len(r.Changes) != 1 {
		t.Errorf("got %v", r)
	}
}

func TestWhatIsAChange(t *testing.T) {
	deep := func(n string) string { return strings.Repeat("[", 5000) + n + strings.Repeat("]", 5000) }
	for _, c := range []struct{ before, after, want string }{
		{`{"a":"<é\u2028","b":{"x":1,"y":2}}`, "{ \"b\":{\"y\":2,\"x\":1},\n\"a\":\"\\u003c\\u00e9\u2028\"}", ""},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, "changed t"},
		{`{"d":"a","d":"b"}`, `{"d":"b","d":"a"}`, "changed t"},
		{"{\"d\":\"\xfe\"}", "{\"d\":\"\xff\"}", "changed t"},
		{`{"d":"\ud800"}`, `{"d":"\ud801"}`, "changed t"},
		{deep("1"), deep("2"), "changed t"},
	} {
		p := open(t, t.TempDir(), "a.json")
		observe(t, p, "", "t", c.before)
		observe(t, p, c.want, "t", c.after)
		for _, change := range review(t, p).Changes {
			if !strings.Contains(change.Diff, "\n+") || len(change.Diff) > 30_000 {
				t.Errorf("got a diff of %d bytes: %.200q", len(change.Diff), change.Diff)
			}
		}
	}
}

func TestDamageFailsClosed(t *testing.T) {
	for _, damage := range []string{"", "{", "{}", "null", `{"version":1,"data":{"server":"s"}}`, `{"version":2}`} {
		p := open(t, t.TempDir(), "a.json")
		observe(t, p, "", "a", `{}`)
		path := p.file("s").Path
		if err := os.WriteFile(path, []byte(damage), 0o600); err != nil {
			t.Fatal(err)
		}
		_, observeErr := p.Observe("s", map[string][]byte{"a": []byte(`{}`)})
		_, reviewErr := p.Review("s")
		for _, err := range []error{observeErr, reviewErr, p.Trust("s", "")} {
			if err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%q: got %v, want an error that names the file", damage, err)
			}
		}
		if left, _ := os.ReadFile(path); string(left) != damage {
			t.Errorf("%q was overwritten", damage)
		}
		if _, err := p.Observe("S", nil); err != nil {
			t.Errorf("another server got %v", err)
		}
	}
}

func TestOnlyOneFirstSight(t *testing.T) {
	root := t.TempDir()
	first := make(chan int, 8)
	var wg sync.WaitGroup
	for i := range cap(first) {
		p := open(t, root, "a.json")
		wg.Go(func() {
			if changes, err := p.Observe("s", map[string][]byte{"a": fmt.Append(nil, i)}); err != nil {
				t.Error(err)
			} else if changes == nil {
				first <- i
			}
		})
	}
	if wg.Wait(); len(first) != 1 {
		t.Errorf("%d different lists were trusted", len(first))
	}
}

func BenchmarkObserveUnchanged(b *testing.B) {
	p, tools := open(b, b.TempDir(), "a.json"), map[string][]byte{}
	for i := range 10_000 {
		tools[fmt.Sprint("tool_", i)] = fmt.Appendf(nil, `{"name":"tool_%d","description":%q}`, i, strings.Repeat("word ", 100))
	}
	look := func() {
		if changes, err := p.Observe("s", tools); err != nil || changes != nil {
			b.Fatal(changes, err)
		}
	}
	look()
	look()
	for b.Loop() {
		look()
	}
}
