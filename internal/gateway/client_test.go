package gateway

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"
)

func TestLabelDoesNotKeepTheWholeTextAlive(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	whole, kept := weak.Make(unsafe.StringData(text)), label(text)
	if runtime.GC(); whole.Value() != nil || kept != strings.Repeat("x", maxLabel) {
		t.Errorf("a label of %d bytes holds its whole text", len(kept))
	}
}
