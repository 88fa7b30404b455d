package state

import (
	"io/fs"
	"os"
	"time"
)

// A Stamp tells whether a file has changed, without reading it. The zero Stamp matches no other.
type Stamp struct {
	info fs.FileInfo // nil if there was no file
	// settled is set if the file was too old to be replaced and keep its timestamp.
	settled bool
}

// StampOf looks at the file at path. Take the stamp before reading the file.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{settled: os.IsNotExist(err)}
	}
	// File systems keep either whole seconds, in steps of up to two, or the kernel's tick.
	step := 2 * time.Second
	if info.ModTime().Nanosecond() != 0 {
		step = 50 * time.Millisecond
	}
	return Stamp{info, time.Since(info.ModTime()).Abs() > step}
}

// Holds reports whether the file is surely as it was when s was taken, going by a later stamp.
func (s Stamp) Holds(later Stamp) bool { return s.settled && later.settled && s.Resting(later) }

// Resting reports whether nothing has been written between two stamps, as far as they show.
func (s Stamp) Resting(later Stamp) bool { return Unchanged(s.info, later.info) }

// Unchanged reports whether two looks at a path found one version of its file. nil is no file.
func Unchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode() && os.SameFile(a, b)
}
