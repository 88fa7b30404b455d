package sqldb

import (
	"encoding/hex"
	"math"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// FuzzOutput checks that any values read back exactly, from valid JSON.
func FuzzOutput(f *testing.F) {
	f.Add("a", []byte("x\"\n"), int64(1), 0.1, uint8(1))
	f.Add("\xff", []byte{0xff, 0}, int64(math.MinInt64), math.Inf(-1), uint8(3))
	f.Add("", []byte{}, int64(1<<53), 1e21, uint8(0))
	f.Fuzz(func(t *testing.T, name string, text []byte, n int64, x float64, count uint8) {
		out := newOutput(2, false)
		out.Columns([]string{name, name, name})
		for range count {
			if out.Row() {
				out.Text(text)
				out.Int(n)
				out.Float(x, 64)
				out.EndRow()
			}
		}
		object := out.object(nil)
		result := gjson.ParseBytes(object)
		if !jsontext.Value(object).IsValid() || result.Get("rows.#").Int() != int64(min(count, 2)) || result.Get("truncated").Exists() != (count > 2) {
			t.Fatalf("%s", object)
		}
		for _, row := range result.Get("rows").Array() {
			v := row.Array()
			gotX, _ := strconv.ParseFloat(v[2].String(), 64)
			sameText := v[0].Str == string(text) || v[0].Get("hex").Str == hex.EncodeToString(text)
			if !sameText || v[1].String() != strconv.FormatInt(n, 10) || gotX != x && !math.IsNaN(x) {
				t.Fatalf("%s", object)
			}
		}
	})
}

func TestOneHugeValueIsCutWithoutBeingCopied(t *testing.T) {
	out := newOutput(10, false)
	out.Columns([]string{"a"})
	out.Row()
	out.Text(make([]byte, maxBytes))
	if out.EndRow() || out.Row() || cap(out.buf) > 1024 {
		t.Errorf("it was kept in %d bytes", cap(out.buf))
	}
	if result := gjson.ParseBytes(out.object(nil)); result.Get("rows").Raw != "[]" || !result.Get("truncated").Exists() {
		t.Errorf("%s", result.Raw)
	}
}

func TestParamValue(t *testing.T) {
	for text, want := range map[string]any{
		"null": nil, "true": true, `"a\n"`: "a\n", `{"a":1}`: `{"a":1}`,
		"9007199254740993": int64(9007199254740993), "1.50": 1.5, "0.30000000000000004": 0.30000000000000004,
		"18446744073709551615": "18446744073709551615", "1.000000000000000000001": "1.000000000000000000001", "1e999": "1e999",
	} {
		if got := Param(text).Value(); got != want {
			t.Errorf("%s: got %#v, want %#v", text, got, want)
		}
	}
}
