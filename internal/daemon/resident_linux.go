package daemon

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseInitPages unmaps the executable's pages, so that only those which
// serving needs come back. Package initialisers touch much of the database
// drivers and SQL parsers, which most gateways never run again. The pages stay
// in the kernel's cache, now as the first that it can reclaim.
func releaseInitPages() {
	executable, _ := os.Executable()
	maps, err := os.Open("/proc/self/smaps")
	if err != nil {
		return
	}
	defer maps.Close()
	var start, end uintptr
	var mode string
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.HasSuffix(line, " "+executable):
			if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode); err != nil || strings.Contains(mode, "w") {
				return
			}
		case end != 0 && strings.HasPrefix(line, "Anonymous:"):
			// A page that the loader or a debugger has written is not in the file.
			if strings.HasSuffix(line, " 0 kB") {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			end = 0
		}
	}
}
