package wire

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// FuzzPeek checks that an id which the two ends show is the message's own, wherever the cuts fall.
func FuzzPeek(f *testing.F) {
	for pad := edge - 30; pad < edge+5; pad++ {
		f.Add(pad, `"id":5}`, `x"id`)
	}
	f.Fuzz(func(t *testing.T, pad int, text, key string) {
		if pad < 0 || pad > 4*edge || key == "id" {
			return
		}
		long := Quote(strings.Repeat("x", pad) + text)
		for _, format := range []string{`{"a":%s,"id":123456,%s:1}`, `{"a":%s,"id":123456,"b":%[1]s,%[2]s:1}`, `{"a":%s,%s:1,"id":123456}`, `{"a":%s,"id":123456,"b":{"id":7,%s:1}}`} {
			data := fmt.Appendf(nil, format, long, Quote(key))
			if id, _ := Peek(data); id != nil && !bytes.Equal(id, []byte("123456")) {
				t.Errorf("got the id %s from %.40s…%s", id, data, data[len(data)-20:])
			}
		}
	})
}
