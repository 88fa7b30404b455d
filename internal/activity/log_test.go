package activity

import (
	"bytes"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"mcplug/internal/secret"
)

func testOptions(t testing.TB) Options {
	return Options{Path: filepath.Join(t.TempDir(), "a ?#%dir", FileName), Config: "/a.json", Logger: slog.New(slog.DiscardHandler)}
}

func openLog(t testing.TB, opts Options) *Log {
	l := Open(opts)
	t.Cleanup(l.Close)
	return l
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openReader(t testing.TB, opts Options) *Reader {
	r := must(OpenReader(opts.Path))
	t.Cleanup(func() { r.Close() })
	return r
}

func list(r *Reader, f Filter) []Record { return must(r.List(f, Cursor{Limit: 1 << 30})).Records }

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("never happened: " + what)
		}
	}
}

// onDisk returns the bytes of the log's files.
func onDisk(opts Options) []byte {
	wal, _ := os.ReadFile(opts.Path + "-wal")
	return append(must(os.ReadFile(opts.Path)), wal...)
}

func TestRowHoldsTheRequestAndItsOutcome(t *testing.T) {
	opts := testOptions(t)
	l, buffer := openLog(t, opts), []byte(`{"a":1}`)
	row := l.Begin(Event{"session", "tools/call", "git", "git_log", "cursor", "ann", "work", "http", 1<<63 + 1, buffer})
	copy(buffer, `{"b":2}`)
	row.End(Outcome{Error: "no", Response: buffer, Verdict: "denied", Rule: "git_*"})
	row.End(Outcome{OK: true})
	clear(buffer)
	l.Close()

	got := must(openReader(t, opts).Get(1))
	want := Record{
		1, got.Time, Failed, "tools/call", "git", "git_log", "cursor", "3f3af1ecebbd1410", "ann", "work", "http", "/a.json",
		os.Getpid(), 1<<63 + 1, "denied", "git_*", got.DurationMS, "no", 7, 7, `{"a":1}`, `{"b":2}`,
	}
	if got != want || time.Since(got.Time) > time.Hour {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestNilLogIsDisabled(t *testing.T) {
	var l *Log
	row := l.Begin(Event{})
	row.SetVerdict("waiting", "")
	row.End(Outcome{})
	l.Close()
	if row != nil || l.Lost() != 0 {
		t.Error("something was recorded")
	}
}

func TestRunningRowIsFollowedToItsEnd(t *testing.T) {
	opts := testOptions(t)
	l, r := openLog(t, opts), openReader(t, opts)
	all, failed := must(r.Follow(Filter{})), must(r.Follow(Filter{Status: Failed, Text: "refused"}))
	expect := func(w *Follower, want string) {
		t.Helper()
		got := must(w.Next(t.Context()))
		if len(got) != 1 || fmt.Sprint(got[0].ID, " ", got[0].Status, " ", got[0].Verdict) != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	}
	row := l.Begin(Event{Method: "tools/call"})
	expect(all, "1 running ")
	late := must(r.Follow(Filter{Status: Failed}))
	if got, _, _ := failed.poll(); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	row.SetVerdict("waiting", "")
	expect(all, "1 running waiting")
	row.End(Outcome{Error: "refused", Verdict: "denied"})
	for _, w := range []*Follower{all, failed, late} {
		expect(w, "1 error denied")
	}
	l.Begin(Event{})
	expect(all, "2 running ")

	for _, name := range []string{opts.Path, opts.Path + "-wal", opts.Path + "-shm"} {
		if mode := must(os.Stat(name)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	l.Close()
	expect(all, "2 interrupted ")
}

func TestSecretsNeverReachTheDisk(t *testing.T) {
	const value = "hunter2/and-the-rest"
	opts := testOptions(t)
	opts.Redactor = new(secret.Redactor)
	opts.Redactor.Add(value)
	l := openLog(t, opts)
	l.Begin(Event{Session: value, Tool: value, Client: value, Request: []byte(`{"password":"hunter3"}`)}).
		End(Outcome{Error: value, Verdict: "denied", Rule: value})
	for kept := range len(value) + 2 {
		across := func(limit int) string { return strings.Repeat(".", limit-kept) + value + strings.Repeat("é", 900) }
		l.Begin(Event{Tool: across(maxLabel), Request: []byte(across(MaxRequest))}).
			End(Outcome{Error: across(maxError), Response: []byte(across(MaxResponse))})
	}
	l.Close()
	if data := onDisk(opts); bytes.Contains(data, []byte("hunter")) || bytes.Contains(data, []byte("...h")) {
		t.Error("a secret is in the file")
	}
	for _, rec := range list(openReader(t, opts), Filter{Bodies: true}) {
		if len(rec.Response) > MaxResponse+len(secret.Mask) || !utf8.ValidString(rec.Response) || rec.ID > 1 && rec.ResponseBytes <= MaxResponse {
			t.Errorf("row %d keeps %d bytes of %d", rec.ID, len(rec.Response), rec.ResponseBytes)
		}
	}
}

func TestLockedFileDelaysRowsAndCountsTheOverflow(t *testing.T) {
	opts := testOptions(t)
	r := openReader(t, opts)
	tx := must(r.db.Begin())
	l, big := openLog(t, opts), make([]byte, MaxRequest)
	const calls = maxQueued/MaxRequest + 100
	for range calls {
		l.Begin(Event{Request: big}).End(Outcome{OK: true})
	}
	lost := l.Lost()
	if lost < 100 || lost > 200 {
		t.Errorf("lost %d", lost)
	}
	time.Sleep(busyWait + 3*tick) // so that, most times, a write has failed
	must(0, tx.Rollback())
	eventually(t, "the rows are written", func() bool { return must(r.Lost()) == lost })
	l.Close()
	if n := len(list(r, Filter{})); n != calls-int(lost) {
		t.Errorf("%d rows and %d lost, of %d", n, lost, calls)
	}
}

func TestFullDiskKeepsTheBatch(t *testing.T) {
	opts := testOptions(t)
	w := idleWriter(t, opts)
	must(w.out.db.Exec(`PRAGMA max_page_count = 1`))
	for range 20 {
		w.log.Begin(Event{Request: make([]byte, MaxRequest)}).End(Outcome{OK: true})
	}
	if err := w.flush(); err == nil || !strings.Contains(err.Error(), "full") {
		t.Fatalf("got %v", err)
	}
	must(w.out.db.Exec(`PRAGMA max_page_count = 100000`))
	if err := w.flush(); err != nil || len(list(openReader(t, opts), Filter{Status: OK})) != 20 || w.log.Lost() != 0 || w.log.queued != 0 {
		t.Errorf("got %v, with %d lost and %d bytes queued", err, w.log.Lost(), w.log.queued)
	}
}

// idleWriter is a writer with no goroutine, for the test to drive.
func idleWriter(t testing.TB, opts Options) *writer {
	w := &writer{log: newLog(opts)}
	if err := w.open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if w.out != nil {
			w.finish()
		}
	})
	return w
}

func TestUnusableFileIsLeftAlone(t *testing.T) {
	for want, spoil := range map[string]func(path string){
		"upgrade plug": func(path string) {
			db := must(openFile(path))
			must(db.Exec(`PRAGMA user_version = 99`))
			db.Close()
		},
		"move the file away": func(path string) {
			must(0, makePrivate(path))
			must(0, os.WriteFile(path, bytes.Repeat([]byte("junk"), 999), 0o600))
		},
	} {
		opts := testOptions(t)
		spoil(opts.Path)
		before := onDisk(opts)
		l := openLog(t, opts)
		l.Begin(Event{}).End(Outcome{})
		l.Close()
		if _, err := OpenReader(opts.Path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if l.Lost() != 1 || !bytes.Equal(before, onDisk(opts)) {
			t.Errorf("%s: lost %d, or the file changed", want, l.Lost())
		}
	}
}

func count(db *sql.DB, table string) (n int) {
	must(0, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&n))
	return n
}
