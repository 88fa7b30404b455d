//go:build unix

package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func shell(t *testing.T, script string) (*Process, *Tail) {
	t.Helper()
	tail := new(Tail)
	return start(t, Spec{Command: "sh", Args: []string{"-c", script}, Stderr: tail}), tail
}

func readLine(t *testing.T, p *Process) string {
	t.Helper()
	line, err := bufio.NewReader(p.Stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line)
}

// awaitGone counts a zombie as gone, since not every init reaps promptly.
func awaitGone(t *testing.T, pid string) {
	t.Helper()
	id, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		if syscall.Kill(id, 0) != nil || strings.Contains(string(stat), ") Z ") {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("process %s is still running", pid)
		}
	}
}

func script(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArgumentsMeetNoShell(t *testing.T) {
	p := start(t, Spec{Command: "printf", Args: []string{"[%s]", "a b", "$HOME", "x&y;*", ""}})
	if got, _ := io.ReadAll(p.Stdout); string(got) != "[a b][$HOME][x&y;*][]" {
		t.Errorf("got %q", got)
	}
}

func TestStopStartsWithEOF(t *testing.T) {
	p := start(t, Spec{Command: "cat"})
	fmt.Fprintln(p.Stdin, "hello")
	if got := readLine(t, p); got != "hello" || p.Err() != nil {
		t.Fatalf("got %q, Err %v", got, p.Err())
	}
	if err := p.Stdout.SetReadDeadline(time.Time{}); err != nil {
		t.Errorf("stdout is not pollable: %v", err)
	}
	var stops sync.WaitGroup
	stops.Go(p.Stop)
	stops.Go(p.Stop)
	stops.Wait()
	if got := fmt.Sprint(p.Err()); got != "exited with status 0" {
		t.Errorf("Err = %s", got)
	}
}

func TestStopEscalates(t *testing.T) {
	for want, script := range map[string]string{
		"was ended by signal: terminated": "echo $$; exec sleep 60",
		"was ended by signal: killed":     "trap '' TERM; sleep 60 & echo $!; wait",
		"exited with status 0":            "trap '' TERM; sleep 60 & echo $!; cat",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p, _ := shell(t, script)
			pid := readLine(t, p)
			p.Stop()
			if got := fmt.Sprint(p.Err()); got != want {
				t.Errorf("Err = %s", got)
			}
			awaitGone(t, pid)
		})
	}
}

func TestExitEndsWhatIsLeft(t *testing.T) {
	t.Parallel()
	p, tail := shell(t, "trap '' TERM; sleep 60 & echo $!; echo goodbye >&2; exit 3")
	<-p.Done()
	if got := fmt.Sprint(p.Err(), ": ", tail); got != "exited with status 3: goodbye\n" {
		t.Errorf("got %q", got)
	}
	awaitGone(t, readLine(t, p))
}

func TestStderrIsAlwaysDrained(t *testing.T) {
	p, tail := shell(t, "head -c 1048576 /dev/zero | tr '\\0' x >&2; printf ' the end' >&2")
	<-p.Done()
	if got := tail.String(); got != "the end" {
		t.Errorf("tail = %.40q", got)
	}
}

func TestLookUp(t *testing.T) {
	dir := t.TempDir()
	tool := script(t, filepath.Join(dir, "bin", "tool"), "#!/bin/sh\n")
	for command, env := range map[string][]string{"tool": {"PATH=/nowhere", "PATH=bin"}, "bin/tool": {}, tool: nil} {
		if got, err := LookPath(command, env, dir); got != tool {
			t.Errorf("LookPath(%q, %q) = %q, %v", command, env, got, err)
		}
	}
}

func TestStartErrors(t *testing.T) {
	dir := t.TempDir()
	loginShell(t, "PATH=/from/login:$PATH")
	script(t, filepath.Join(dir, "crlf"), "#!/bin/sh\r\n")
	if err := os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, spec := range map[string]Spec{
		"not found in /from/login, ": {Command: "absent"},
		", /from/spec; install it":   {Command: "absent", Env: []string{"PATH=/from/spec"}},
		`"args" its arguments`:       {Command: "npx -y server"},
		"not found in " + dir:        {Command: "./absent", Dir: dir},
		"not an executable file":     {Command: "./plain", Dir: dir},
		"check its #! line":          {Command: "./crlf", Dir: dir},
		`change "cwd"`:               {Command: "sh", Dir: filepath.Join(dir, "absent")},
	} {
		if _, err := Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Start(%v) = %v, want %q in it", spec, err, want)
		}
	}
}

// loginShell makes the user's shell one that runs profile, and returns a file
// that gains a line each time it does.
func loginShell(t *testing.T, profile string) string {
	dir := t.TempDir()
	runs := filepath.Join(dir, "runs")
	t.Setenv("SHELL", script(t, filepath.Join(dir, "shell"), "#!/bin/sh\necho \"run$TOKEN\" >>"+runs+"\nprintf Welcome\n"+profile+"\neval \"$4\"\necho bye\n"))
	t.Setenv("TOKEN", "secret")
	old := loginPath
	t.Cleanup(func() { loginPath = old })
	loginPath = sync.OnceValue(func() string { return askShell(loginWait) })
	return runs
}

func TestPathIsRecoveredOnceAndOnlyWhenNeeded(t *testing.T) {
	nvm := t.TempDir()
	script(t, filepath.Join(nvm, "fake-npx"), "#!/bin/sh\nexec fake-node\n")
	script(t, filepath.Join(nvm, "fake-node"), "#!/bin/sh\necho from nvm\n")
	runs := loginShell(t, "PATH="+nvm+":$PATH")
	bare := []string{"PATH=/usr/bin:/bin"}

	if got := readLine(t, start(t, Spec{Command: "printenv", Args: []string{"PATH"}, Env: bare})); got != "/usr/bin:/bin" {
		t.Errorf("a command that was found has PATH %s", got)
	}
	if _, err := os.Stat(runs); err == nil {
		t.Error("the shell ran though the command was found")
	}
	for range 2 {
		if got := readLine(t, start(t, Spec{Command: "fake-npx", Env: bare})); got != "from nvm" {
			t.Errorf("got %q", got)
		}
	}
	if got, _ := os.ReadFile(runs); string(got) != "run\n" {
		t.Errorf("the shell's runs: %q, want one, without our variables", got)
	}
}

func TestHungLoginShellIsGivenUp(t *testing.T) {
	loginShell(t, "sleep 600")
	if got := askShell(50 * time.Millisecond); got != "" {
		t.Errorf("got %q", got)
	}
}
