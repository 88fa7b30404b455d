package catalog

import (
	"flag"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcplug/internal/config"
	"mcplug/internal/upstream"
	"mcplug/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func source(server, prefix string, kind wire.Kind, names ...string) Source {
	listing := &upstream.Listing{Greeting: upstream.Greeting{Capabilities: []byte(`{"tools":{},"resources":{}}`)}}
	for _, name := range names {
		listing.Items[kind] = append(listing.Items[kind], wire.With(wire.Lists[kind].Key, wire.Quote(name)).Bytes())
	}
	return Source{Entry: &config.Entry{Name: server, Prefix: prefix}, Listing: listing}
}

func TestNamesAreLegalDistinctAndIndependentOfOrder(t *testing.T) {
	legal := regexp.MustCompile(`^[A-Za-z0-9_-]{1,16}$`)
	rapid.Check(t, func(t *rapid.T) {
		var sources []Source
		total := 0
		for _, server := range []string{"a", "a_b", "bare", "plain"} {
			names := rapid.SliceOfNDistinct(rapid.StringMatching(`[ab_./é]{1,3}(x{14})?`), 0, 12, rapid.ID).Draw(t, server)
			prefix := map[string]string{"a": "a", "a_b": "a_b"}[server]
			sources, total = append(sources, source(server, prefix, wire.Tools, names...)), total+len(names)
		}
		exposed := func() map[string][2]string {
			snapshot, owners := Build(sources, Scope{MaxName: 16}), map[string][2]string{}
			for _, tool := range snapshot.Tools {
				if !legal.MatchString(tool.Exposed) || snapshot.Tool(tool.Exposed) != tool {
					t.Fatalf("%q is exposed as %q", tool.Name, tool.Exposed)
				}
				owners[tool.Exposed] = [2]string{sources[tool.Source].Entry.Name, tool.Name}
			}
			return owners
		}
		forward := exposed()
		if len(forward) != total {
			t.Fatalf("%d names for %d tools", len(forward), total)
		}
		slices.Reverse(sources)
		for name, owner := range exposed() {
			if forward[name] != owner {
				t.Fatalf("%s is %v in one order and %v in the other", name, forward[name], owner)
			}
		}
	})
}

func TestResourceRoutes(t *testing.T) {
	sources := []Source{
		source("a", "a", wire.Resources, "memo:shared", "memo:a", "q://x?y=1"),
		source("b", "b", wire.Resources, "memo:shared", "q://x?y=1"),
		source("c", "c", wire.Templates, "db://{table}"),
	}
	all, onlyB := Build(sources, Scope{}), Build(sources, Scope{Endpoint: config.Endpoint{Servers: []string{"b"}}})
	for _, c := range []struct {
		snapshot *Snapshot
		uri      string
		want     []Route
	}{
		{all, "memo:a", []Route{{0, "memo:a"}}},
		{all, "memo:shared", []Route{{0, "memo:shared"}, {1, "memo:shared"}}},
		{all, "memo:shared?mcplug=b", []Route{{1, "memo:shared"}}},
		{all, "q://x?y=1&mcplug=a", []Route{{0, "q://x?y=1"}}},
		{all, "db://users", []Route{{2, "db://users"}}},
		{all, "memo:unknown", nil},
		{onlyB, "memo:shared", []Route{{1, "memo:shared"}}},
		{onlyB, "memo:a?mcplug=a", []Route{{1, "memo:a?mcplug=a"}}},
	} {
		if got := c.snapshot.Resource(c.uri); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.uri, got, c.want)
		}
	}
}
