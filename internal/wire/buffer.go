package wire

import (
	"math/bits"
	"sync"
)

// A Buffer holds one outgoing message. Whoever is handed one owns it, and frees it.
type Buffer struct{ B []byte }

const (
	smallestClass = 10 // 1 KiB
	largestClass  = 26 // 64 MiB; anything larger goes back to the collector
)

// One pool for each power of two, so that a small message never pins a large buffer.
var buffers [largestClass + 1]sync.Pool

// NewBuffer returns an empty buffer with room for size bytes.
func NewBuffer(size int) *Buffer {
	class := max(bits.Len(uint(size)), smallestClass)
	if class > largestClass {
		return &Buffer{make([]byte, 0, size+1)}
	}
	if b, ok := buffers[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{make([]byte, 0, 1<<class)}
}

// Free gives the buffer back. A nil one is ignored.
func (b *Buffer) Free() {
	if b == nil {
		return
	}
	if class := bits.Len(uint(cap(b.B))) - 1; smallestClass <= class && class <= largestClass {
		b.B = b.B[:0]
		buffers[class].Put(b)
	}
}
