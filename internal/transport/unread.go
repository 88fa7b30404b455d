package transport

import (
	"container/list"
	"net/http"
	"sync"
	"time"
)

// smallResponse is what the kernel takes at once, whether or not the client reads.
const smallResponse = 64 << 10

// unread bounds the large responses that HTTP clients have yet to take. Past
// its limit the oldest loses its connection, so slow readers keep nobody else out.
type unread struct {
	most int

	mu     sync.Mutex
	total  int
	writes list.List
}

type unreadWrite struct {
	w http.ResponseWriter
	// size is zero once the write no longer counts.
	size int
}

// during counts size bytes until write, which is to w, returns.
func (u *unread) during(w http.ResponseWriter, size int, write func()) {
	if size <= smallResponse {
		write()
		return
	}
	u.mu.Lock()
	for u.total+size > u.most && u.writes.Len() > 0 {
		_ = http.NewResponseController(u.remove(u.writes.Front())).SetWriteDeadline(time.Now())
	}
	mine := u.writes.PushBack(&unreadWrite{w, size})
	u.total += size
	u.mu.Unlock()

	write()

	u.mu.Lock()
	defer u.mu.Unlock()
	u.remove(mine)
}

func (u *unread) remove(e *list.Element) http.ResponseWriter {
	write := u.writes.Remove(e).(*unreadWrite)
	u.total, write.size = u.total-write.size, 0
	return write.w
}
