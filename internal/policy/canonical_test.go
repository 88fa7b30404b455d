package policy

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcplug/internal/config"
	"mcplug/internal/glob"
)

func TestCanonical(t *testing.T) {
	for in, want := range map[string]string{
		`{  }`:                                  `{}`,
		`{"b":[{"y":null,"X":true},[]],"A":{}}`: `{"A":{},"b":[{"X":true,"y":null},[]]}`,
		`{"\u0061":"\/\u003c\u000A\u001F\ud83d\ude00\"\\"}`:   `{"a":"/<\n\u001f😀\"\\"}`,
		`{"a":[-0,0e9,1.0,1E3,-1.50,12e-4,100e-2,0.5]}`:       `{"a":[0,0,1,1000,-1.5,0.0012,1,0.5]}`,
		`{"a":[123456789012345678901234567890,1.5e99,1e-99]}`: `{"a":[123456789012345678901234567890,15e98,1e-99]}`,
	} {
		if got, err := canonicalize("t", []byte(in), false); err != nil || got.text != "t "+want {
			t.Errorf("%s: got %s, %v; want %s", in, got.text, err, want)
		}
	}
}

// A spelling writes one value in a random one of the ways that JSON allows.
type spelling func(t *rapid.T, recase bool) string

func spellString(text string) spelling {
	return func(t *rapid.T, recase bool) string {
		var b strings.Builder
		for _, r := range text {
			if recase && r == 'k' {
				r = rapid.SampledFrom([]rune("kK\u212a")).Draw(t, "case")
			}
			if rapid.Bool().Draw(t, "escape") {
				for _, unit := range utf16.Encode([]rune{r}) {
					fmt.Fprintf(&b, rapid.SampledFrom([]string{`\u%04x`, `\u%04X`}).Draw(t, "hex"), unit)
				}
			} else {
				quoted, _ := json.Marshal(string(r))
				b.Write(quoted[1 : len(quoted)-1])
			}
		}
		return `"` + b.String() + `"`
	}
}

func drawValue(t *rapid.T, kind, depth int) spelling {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("akz/*?\\\"<\n\u2028é😀")), 0, 4, -1)
	child := func() spelling { return drawValue(t, rapid.IntRange(0, min(3, 4-depth)).Draw(t, "kind"), depth+1) }
	space := func(t *rapid.T) string { return rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space") }
	switch kind {
	case 0:
		return spellString(text.Draw(t, "string"))
	case 1:
		n, exponent := rapid.Int64().Filter(func(n int64) bool { return n != 0 }).Draw(t, "n"), rapid.IntRange(-70, 70).Draw(t, "exponent")
		return func(t *rapid.T, _ bool) string {
			zeros := rapid.IntRange(0, 50).Draw(t, "zeros")
			format := rapid.SampledFrom([]string{"%d%se%d", "%d%s.0E%+d"}).Draw(t, "format")
			return fmt.Sprintf(format, n, strings.Repeat("0", zeros), exponent-zeros)
		}
	case 2:
		a, b := child(), child()
		return func(t *rapid.T, recase bool) string { return "[" + a(t, recase) + space(t) + "," + b(t, recase) + "]" }
	}
	members := map[string]spelling{}
	for range rapid.IntRange(0, 4).Draw(t, "members") {
		members[text.Draw(t, "key")] = child()
	}
	return func(t *rapid.T, recase bool) string {
		var parts []string
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(members))).Draw(t, "order") {
			parts = append(parts, spellString(key)(t, recase)+space(t)+":"+space(t)+members[key](t, recase))
		}
		return "{" + space(t) + strings.Join(parts, ",") + "}"
	}
}

func TestRulesHoldForEverySpelling(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	g := NewGate(Options{})
	rapid.Check(t, func(t *rapid.T) {
		spell := drawValue(t, 3, 0)
		first := spell(t, false)
		call, err := canonicalize("t", []byte(first), false)
		if err != nil || !sameJSON([]byte(first), []byte(call.text[2:])) {
			t.Fatalf("%s became %s, %v", first, call.text, err)
		}
		rule := glob.List{glob.Literal(call.text)}
		for verdict, c := range map[string]*Call{
			VerdictAllowed: {Tool: "t", Arguments: []byte(spell(t, false)), Policy: &config.Policy{ReadOnly: true, Allow: rule}},
			VerdictDenied:  {Tool: "t", Arguments: []byte(spell(t, true)), Policy: &config.Policy{Deny: rule}},
		} {
			if d := g.Decide(c); d.Verdict != verdict {
				t.Fatalf("rule %s, arguments %s: got %+v, want %s", rule, c.Arguments, d, verdict)
			}
		}
	})
}

// sameJSON compares two documents by another parser, with exact numbers.
func sameJSON(a, b []byte) bool {
	decode := func(data []byte) (v any) {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		if err := dec.Decode(&v); err != nil {
			panic(err)
		}
		return v
	}
	return sameValue(decode(a), decode(b))
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameValue)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case json.Number:
		b, _ := b.(json.Number)
		x, okX := new(big.Rat).SetString(string(a))
		y, okY := new(big.Rat).SetString(string(b))
		return b != "" && (!okX || !okY || x.Cmp(y) == 0) // big refuses exponents over a million
	}
	return a == b
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{`{}`, `{"b":[1.50e3,{"Z":"\u00e9\n","a":-0}],"a":null}`, `{"a":1,"A":2}`, `{"\ud800":0.99999999999999999999}`, `{"a":[}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		borrowed := bytes.Clone(in)
		call, err := canonicalize("t", borrowed, false)
		if !bytes.Equal(in, borrowed) {
			t.Fatal("the arguments were changed")
		}
		if err != nil {
			return
		}
		out := []byte(call.text[2:])
		if !json.Valid(in) || !sameJSON(in, out) {
			t.Fatalf("%s became %s", in, out)
		}
		if again, err := canonicalize("t", out, false); err != nil || again.text != call.text {
			t.Fatalf("%s became %s, %v", out, again.text, err)
		}
		var members []string
		for _, m := range call.members {
			members = append(members, call.text[m.start:m.end])
		}
		if joined := "{" + strings.Join(members, ",") + "}"; joined != string(out) {
			t.Fatalf("the members of %s are %s", out, joined)
		}
	})
}
