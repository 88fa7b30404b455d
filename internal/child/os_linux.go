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
	// TERM, which a wrapper such as npx or docker passes on; KILL would orphan the real server.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM
	started := make(chan error, 1)
	spawner() <- func() { started <- cmd.Start() }
	return <-started
}

func growPipe(pipe *os.File) {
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
