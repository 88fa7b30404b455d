package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"mcplug/internal/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

type pair struct{ name, value string }

// members reads an object with another parser, keeping order, repeats and spelling.
func members(data []byte) (pairs []pair) {
	dec := json.NewDecoder(bytes.NewReader(data))
	_, _ = dec.Token()
	for dec.More() {
		name, _ := dec.Token()
		var value json.RawMessage
		_ = dec.Decode(&value)
		pairs = append(pairs, pair{name.(string), strings.NewReplacer("\n", " ", "\r", " ").Replace(string(value))})
	}
	return pairs
}

func set(pairs []pair, name, value string) []pair {
	found := false
	for i := range pairs {
		if pairs[i].name == name {
			pairs[i].value, found = value, true
		}
	}
	if !found {
		pairs = append(pairs, pair{name, value})
	}
	return pairs
}

// expand replaces each object value by a print of its members, so that only
// the space between those members is left out of a comparison.
func expand(pairs []pair, change func(last bool, name string, inner []pair) []pair) []pair {
	for i, p := range pairs {
		if p.value[0] == '{' {
			last := true
			for _, later := range pairs[i+1:] {
				last = last && later.name != p.name
			}
			pairs[i].value = fmt.Sprintf("%q", change(last, p.name, members([]byte(p.value))))
		}
	}
	return pairs
}

func checkSplice(data []byte) error {
	m, err := wire.Parse(bytes.Clone(data))
	if valid := json.Valid(data) && bytes.TrimSpace(data)[0] == '{'; valid != (err == nil) {
		if valid && strings.Contains(err.Error(), "members") {
			return nil
		}
		return fmt.Errorf("valid is %v, but Parse says %w", valid, err)
	} else if !valid {
		return nil
	}
	m.Set("id", []byte("7"))
	if params := m.Params(); params != nil {
		params.Set("name", []byte(`"new"`))
	}
	out := m.Buffer().B
	if !json.Valid(out) || bytes.ContainsAny(out, "\r\n") {
		return fmt.Errorf("not one line of JSON: %q", out)
	}
	want := expand(set(members(data), "id", "7"), func(last bool, name string, inner []pair) []pair {
		if last && name == "params" {
			return set(inner, "name", `"new"`)
		}
		return inner
	})
	got := expand(members(out), func(_ bool, _ string, inner []pair) []pair { return inner })
	if !reflect.DeepEqual(got, want) {
		return fmt.Errorf("got %q, want %q", got, want)
	}
	return nil
}

func jsonValue(t *rapid.T, depth int) string {
	if depth > 0 && rapid.Bool().Draw(t, "nest") {
		return jsonObject(t, depth-1)
	}
	return rapid.SampledFrom([]string{
		`9007199254740993`, `-0.10e+2`, `null`, `true`, `"\ud83d"`, "\"\xff\"", `"a\"},\\"`, `"é\u00e9"`, "[1,\n{\"id\":2}]", `[]`,
	}).Draw(t, "scalar")
}

func jsonObject(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\r\n\t"}).Draw(t, "space") }
	names := rapid.SampledFrom([]string{"id", `\u0069d`, "ID", "params", "result", "error", "name", "_meta", "", "a,b"})
	var parts []string
	for range rapid.IntRange(0, 6).Draw(t, "members") {
		parts = append(parts, space()+`"`+names.Draw(t, "name")+`"`+space()+":"+space()+jsonValue(t, depth)+space())
	}
	return "{" + strings.Join(parts, ",") + space() + "}"
}

func TestSplicingChangesOnlyItsMembers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			if err := checkSplice([]byte(jsonObject(t, 2))); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzSplice(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":9007199254740993}}}`))
	f.Add([]byte("{\"result\" :\n{\"a\":\"\\ud83d\"} , \"id\":\"x\",\"id\":2}"))
	f.Add([]byte(`{"params":{},"params":{"name":1}} x`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := checkSplice(data); err != nil {
			t.Fatal(err)
		}
	})
}

func TestDeepNestingIsRefused(t *testing.T) {
	m, err := wire.Parse([]byte(`{"id":4,"params":{"a":` + strings.Repeat("[", 1<<22)))
	if err == nil || string(m.ID) != "4" {
		t.Fatalf("got id %s and error %v, want id 4 and an error", m.ID, err)
	}
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	for request, ambiguous := range map[string]bool{
		`{"id":1,"method":"m","params":{"name":"a","arguments":{"Name":1,"name":2}}}`: false,
		`{"id":1,"method":"m","params":{"n\u0061me":"a","other":1,"other":2}}`:        false,
		`{"id":1,"method":"m","params":{"name":"a","n\u0061me":"b"}}`:                 true,
		`{"id":1,"method":"m","params":{"name":"a","Name":"b"}}`:                      true,
		`{"id":1,"method":"m","params":{"name":"a","argumentſ":{}}}`:                  true,
		`{"id":1,"method":"m","params":{"name\u0000":"b","name":"a"}}`:                true,
		`{"id":1,"method":"m","METHOD":"n"}`:                                          true,
		`{"id":1,"method":"m","params":{},"params":{}}`:                               true,
		`{"id":1,"method":"m","params":{"_meta":{"ProgressToken":1}}}`:                true,
		`{"id":1,"method":"m","params":["a"]}`:                                        true,
		`{"id":{},"method":"m"}`:                                                      true,
	} {
		m, err := wire.Parse([]byte(request))
		if err != nil {
			t.Fatal(err)
		}
		if err := m.CheckRequest(); (err != nil) != ambiguous {
			t.Errorf("%s: got %v", request, err)
		}
	}
}

func TestOversizedLinesAreSkippedAndNamed(t *testing.T) {
	big := strings.Repeat("x", 50_000)
	stream := "a\r\n" +
		`{"jsonrpc":"2.0","id":1,"result":"` + big + "\"}\n" +
		`{"result":{"t":"` + big + `"},"jsonrpc":"2.0","id":2}` + "\n" +
		`{"result":{"t":"` + big + `","id":3}}` + "\nlast"
	for _, r := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
		var got []string
		for lines := wire.NewLineReader(r, 10_000); ; {
			line, err := lines.Next()
			if large, ok := errors.AsType[*wire.TooLargeError](err); ok {
				line = append([]byte("id "), large.ID...)
			} else if err != nil {
				break
			}
			got = append(got, string(line))
		}
		if want := []string{"a", "id 1", "id 2", "id ", "last"}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\nbb\r\n\nccccccc\nd", uint8(3))
	f.Fuzz(func(t *testing.T, stream string, limit uint8) {
		lines := wire.NewLineReader(iotest.HalfReader(strings.NewReader(stream)), int(limit))
		for want := range strings.Lines(stream) {
			want = strings.TrimSuffix(strings.TrimSuffix(want, "\n"), "\r")
			got, err := lines.Next()
			if (err != nil) != (len(want) > int(limit)) || err == nil && string(got) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("got %v at the end", err)
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add(`{"a":1}`, ": hello\nevent: other\ndata: x\n\nid: 1\ndata:\n\n")
	f.Fuzz(func(t *testing.T, message, noise string) {
		if strings.ContainsAny(message, "\r\n") || strings.TrimSpace(message) == "" {
			return
		}
		stream := bytes.NewBufferString(noise + "\n\n")
		_ = wire.WriteEvent(stream, []byte(message))
		var last string
		for events := wire.NewEventReader(stream, stream.Len()); ; {
			data, err := events.Next()
			if err != nil {
				break
			}
			last = string(data)
		}
		if last != message {
			t.Fatalf("got %q, want %q", last, message)
		}
	})
}

func TestOutboxKeepsOrderAndRefusesPastItsLimit(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	outbox := wire.NewOutbox(w, 1<<20)
	var want bytes.Buffer
	for i := 0; err == nil; i++ {
		b := wire.NewBuffer(0)
		b.B = fmt.Appendf(b.B, "%d %s", i, strings.Repeat("x", 30_000))
		line := string(b.B) + "\n"
		if err = outbox.Send(b); err == nil {
			want.WriteString(line)
		}
	}
	if !errors.Is(err, wire.ErrBacklog) {
		t.Fatalf("got %v, want a backlog", err)
	}
	go func() {
		<-outbox.Idle()
		w.Close()
	}()
	if got, _ := io.ReadAll(r); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("read %d bytes that differ from the %d sent", len(got), want.Len())
	}
}

func TestHeadersMirrorTheBody(t *testing.T) {
	mirrors, err := wire.Mirrors([]byte(`{"properties":{"a":{"type":"string","x-mcp-header":"A"},
		"o":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},"z":{"type":"string","x-mcp-header":"Z"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	m, _ := wire.Parse([]byte(`{"id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":"x\r\ny: z","o":{"n":42.0},"z":null},
		"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`))
	h := wire.Headers(m, mirrors)
	want := http.Header{
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"t"},
		"Mcp-Param-A": {"=?base64?eA0KeTogeg==?="}, "Mcp-Param-N": {"42"},
	}
	if !reflect.DeepEqual(h, want) {
		t.Fatalf("got %v, want %v", h, want)
	}
	if err := errors.Join(wire.CheckHeaders(h, m), wire.CheckMirrors(h, m, mirrors)); err != nil {
		t.Error(err)
	}
	for name := range want {
		changed := h.Clone()
		changed.Set(name, "other")
		if errors.Join(wire.CheckHeaders(changed, m), wire.CheckMirrors(changed, m, mirrors)) == nil {
			t.Errorf("a wrong %s passed", name)
		}
	}
}

func BenchmarkSplice(b *testing.B) {
	for _, size := range []int{16, 1 << 20} {
		text := wire.TextResult(strings.Repeat("line \"of\" text.\n", size/16))
		data := wire.Response([]byte("1"), "result", text).Bytes()
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				m, _ := wire.Parse(data)
				m.Set("id", wire.Null)
				m.Buffer().Free()
			}
		})
	}
}

func TestEventThatIsCutShortIsNotCountedAsReceived(t *testing.T) {
	cut := io.MultiReader(strings.NewReader("id: 1\ndata:\n\nid: 2\ndata: {\"resu"), iotest.ErrReader(io.ErrUnexpectedEOF))
	events := wire.NewEventReader(cut, 100)
	if _, err := events.Next(); err == nil || events.LastID != "1" {
		t.Errorf("the stream would resume after event %q (%v)", events.LastID, err)
	}
}
