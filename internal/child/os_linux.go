package child

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeSize lets a large result cross in a quarter of the wake-ups. More would
// eat into the user's 64 MiB of pipes, past which all their programs get tiny ones.
const pipeSize = 256 << 10

// spawner runs functions on one thread that lives as long as the process: the
// death signal is sent when the thread that forked exits, not the process.
var spawner = sync.OnceValue(func() chan<- func() {
	jobs := make(chan func())
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
		}
	}()
	return jobs
})

func spawn(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error, 1)
	spawner() <- func() { started <- cmd.Start() }
	return <-started
}

// tether has the kernel send a process group TERM if we are killed. The death
// signal reaches only the child, which is often a wrapper such as npx. The
// closing of either end of a pipe signals the owner of the other; see fcntl(2).
func tether(pgid int) (release func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, end := range ends {
		for _, setting := range [][2]int{{unix.F_SETOWN, -pgid}, {unix.F_SETSIG, int(unix.SIGTERM)}, {unix.F_SETFL, unix.O_ASYNC}} {
			_, _ = unix.FcntlInt(uintptr(end), setting[0], setting[1])
		}
	}
	return func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }
}

// GrowPipe enlarges a pipe where the system allows that, and leaves any other file alone.
func GrowPipe(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) })
	}
}

// awaitExit waits in the runtime's poller, where Wait would hold a thread for
// each child. On a kernel before 5.10 it returns at once and leaves it to Wait.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer pidfd.Close()
	if raw, err := pidfd.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			return unix.Waitid(unix.P_PIDFD, int(fd), new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) != unix.EAGAIN
		})
	}
}
