//go:build unix

package child

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	loginWait = 10 * time.Second
	loginMark = "--mcplug-path--"
)

// loginPath is the PATH of the user's terminal, or "" if the shell will not say.
var loginPath = sync.OnceValue(func() string { return askShell(loginWait) })

func askShell(limit time.Duration) string {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	// Interactive, because nvm and its like are set up in the rc file. The
	// command reads the same in sh, zsh and fish.
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-i", "-l", "-c", "echo "+loginMark+"; printenv PATH")
	cmd.Env = []string{} // rc files start agents, which must not inherit our secrets
	for _, name := range []string{"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "TMPDIR", "ZDOTDIR", "XDG_CONFIG_HOME"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // or it would take over our terminal
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = stderrWait
	var out Tail
	cmd.Stdout = &out
	_ = cmd.Run() // a failing rc file does not spoil the answer

	_, answer, _ := strings.Cut(out.String(), loginMark+"\n")
	path, _, _ := strings.Cut(answer, "\n")
	return path
}
