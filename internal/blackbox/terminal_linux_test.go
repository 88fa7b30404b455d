package blackbox

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"mcplug/internal/mcptest"
)

// A terminal is a command on a pseudo-terminal, as its user sees it.
type terminal struct {
	t        *testing.T
	keyboard *os.File
	wait     func() error

	mu     sync.Mutex
	unread string
}

func onTerminal(t *testing.T, home *mcptest.Home, args ...string) *terminal {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	check(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	defer tty.Close()
	cmd := home.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	check(cmd.Start())
	term := &terminal{t: t, keyboard: master, wait: sync.OnceValue(cmd.Wait)}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = term.wait()
		master.Close()
	})
	go func() {
		for text := make([]byte, 4096); ; {
			n, err := master.Read(text)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.unread += string(text[:n])
			term.mu.Unlock()
		}
	}()
	return term
}

// see waits for each text in turn, and then types keys.
func (term *terminal) see(keys string, texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		mcptest.Eventually(term.t, "the terminal to show "+text, func() bool {
			term.mu.Lock()
			defer term.mu.Unlock()
			_, rest, found := strings.Cut(term.unread, text)
			if found {
				term.unread = rest
			}
			return found
		})
	}
	_, _ = term.keyboard.WriteString(keys)
}

func TestApprovalsPromptsForEachGatewayInTurn(t *testing.T) {
	t.Parallel()
	const prompt = "[N/y/s/a/t]: "
	home := homeWith(t, object{"a": mcptest.Serve(t, serverSpec{Tools: tools("write")}).Entry(guarded)})
	term := onTerminal(t, home, "approvals")
	term.see("", "Watching")
	one, two := home.Run().Connect(clientSpec{}), home.Run().Connect(clientSpec{Era: modern})

	first := write(one, 1)
	term.see("", "Server: a", "Client: mcptest", `write {"n":1}`, prompt)
	second := write(two, 2)
	term.see("y\n")
	contains(t, first.Wait().Text(), `{"n":1}`)
	term.see("\n", "Answered: Allow once", `write {"n":2}`, prompt)
	toolError(t, second.Wait(), "declined")

	third := write(one, 3)
	term.see("", `write {"n":3}`, prompt)
	third.Cancel()
	term.see("\x04", "no longer waits")
	write(one, 4)
	if err := term.wait(); err != nil {
		t.Errorf("after the end of input: %v", err)
	}
}

func TestCallAsksOnItsOwnTerminal(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"a": mcptest.Serve(t, serverSpec{}).Entry(guarded)})
	for keys, want := range map[string]string{"y\n": `"tools/call"`, "n\n": "declined", "\x04": "declined"} {
		term := onTerminal(t, home, "call", "a_echo", `{"text":"\u001b[2J"}`)
		term.see(keys, `\u001b[2J`, "Answer within")
		term.see("", want)
		equal(t, "success", term.wait() == nil, keys == "y\n")
	}
}
