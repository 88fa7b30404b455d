package child

import (
	"slices"
	"strings"
	"testing"
)

func TestTail(t *testing.T) {
	long := strings.Repeat("s", TailSize)
	for name, c := range map[string]struct{ written, want string }{
		"nothing":            {"", ""},
		"full but not cut":   {long, long},
		"cut inside a line":  {long + " secret\nsecond line\n", "second line\n"},
		"one line":           {long + " last words", "last words"},
		"one line, finished": {long + " last words\n", "last words\n"},
		"one word":           {long + "ecret\n", ""},
	} {
		for _, size := range []int{1, 1000, 2 * TailSize} {
			var tail Tail
			for piece := range slices.Chunk([]byte(c.written), size) {
				if n, err := tail.Write(piece); n != len(piece) || err != nil {
					t.Fatalf("Write of %d bytes = %d, %v", len(piece), n, err)
				}
			}
			if got := tail.String(); got != c.want || len(tail.buf) > TailSize {
				t.Errorf("%s, in writes of %d: holds %d bytes and shows %.40q, want %.40q", name, size, len(tail.buf), got, c.want)
			}
		}
	}
}
