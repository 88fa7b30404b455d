//go:build e2e && unix

package ssh

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/config"
	"mcplug/internal/e2e/sshserver"
	"mcplug/internal/mcptest"
)

// A remote is a session with a real sshd, whose home the test can see.
type remote struct {
	*adaptertest.Client
	*sshserver.Server
	t *testing.T
}

func connect(t *testing.T, alias string, mode config.Mode) remote {
	t.Parallel()
	server := sshserver.Start(t)
	return remote{adaptertest.Open(t, Kind, adapter.Options{SSH: alias, Mode: mode, Environ: server.Environ()}), server, t}
}

func (r remote) run(command string) adaptertest.Result {
	return r.Call(toolName, request{Command: command})
}

func (r remote) setUp(command string) {
	r.t.Helper()
	if got := r.CallApproved(toolName, request{Command: command}); got.Structured.Get("exit_status").Raw != "0" {
		r.t.Fatalf("%s: %s", command, got.Text)
	}
}

// files maps each file in the home to its bytes.
func (r remote) files() map[string]string {
	files := map[string]string{}
	if err := filepath.WalkDir(r.Home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a directory has none
		files[path] = string(data)
		return err
	}); err != nil {
		r.t.Fatal(err)
	}
	return files
}

func TestResults(t *testing.T) {
	r := connect(t, sshserver.Proxied, config.Full)
	r.setUp(`mkdir -- "-it's a \$dir"`)
	dir := r.Home + "/-it's a $dir"
	for _, c := range []struct {
		request
		want string
	}{
		{request{Command: "echo out; echo -n err >&2; exit 3"}, `{"exit_status":3,"stdout":"out\n","stderr":"err"}`},
		{request{Command: "exit 255"}, `{"exit_status":255,"stdout":"","stderr":""}`},
		{request{Command: "cat; echo $#"}, `{"exit_status":0,"stdout":"0\n","stderr":""}`},
		{request{Command: "printf '%s|' 'a\nb' \"it's\" \\\\ '!é%s'\n"}, `{"exit_status":0,"stdout":"a\nb|it's|\\|!é%s|","stderr":""}`},
		{request{Command: `printf 'a\377\0'`}, `{"exit_status":0,"stdout":"a�\u0000","stderr":""}`},
		{request{Command: "cat <(echo bash)"}, `{"exit_status":0,"stdout":"bash\n","stderr":""}`},
		{request{Command: "pwd", WorkingDir: dir}, fmt.Sprintf(`"stdout":"%s\n"`, dir)},
		{request{Command: "pwd", WorkingDir: "~/-it's a $dir"}, fmt.Sprintf(`"stdout":"%s\n"`, dir)},
		{request{Command: "pwd", WorkingDir: "-it's a $dir"}, fmt.Sprintf(`"stdout":"%s\n"`, dir)},
		{request{Command: "echo ran; pwd", WorkingDir: "missing"}, `"stdout":"","stderr":"sh: `},
		{request{Command: "echo " + strings.Repeat("'", 60000) + "long"}, `"stdout":"long\n"`},
	} {
		if got := r.Call(toolName, c.request); got.IsError || !strings.Contains(got.Structured.Raw, c.want) {
			t.Errorf("%.80q: got %s, want %s", c.Command, got.Text, c.want)
		}
	}
	if tool := r.Request("tools/list", "{}").Get("result.tools.0"); !tool.Get("outputSchema").IsObject() || tool.Get("annotations.readOnlyHint").Bool() {
		t.Errorf("the tool is %s", tool.Raw)
	}
}

func TestOutputIsCapped(t *testing.T) {
	got := connect(t, sshserver.Direct, config.ReadOnly).run("seq 2000000; seq 100000 >&2").Structured
	stdout, stderr := got.Get("stdout").Str, got.Get("stderr").Str
	if !got.Get("truncated").Bool() || got.Get("exit_status").Raw != "0" || len(stdout) > 2*keep+100 ||
		!strings.HasPrefix(stdout, "1\n2\n") || !strings.HasSuffix(stdout, "\n2000000\n") || !strings.Contains(stdout, "[14823360 bytes cut]") ||
		!strings.HasSuffix(stderr, "\n100000\n") || !strings.Contains(got.Get("note").Str, "stderr") {
		t.Errorf("got %d and %d bytes, and %s", len(stdout), len(stderr), got.Get("note"))
	}
}

func TestRemoteCommandEnds(t *testing.T) {
	for _, how := range []string{"timeout", "cancel", "cut"} {
		t.Run(how, func(t *testing.T) {
			r := connect(t, sshserver.Proxied, config.Full)
			// The lock is held for as long as any of the processes lives. They ignore
			// TERM, and timeout moves them to a process group of their own.
			call := request{Command: `echo partial; timeout 300 flock lock sh -c 'trap "" TERM; touch started; sleep 300' | cat`, Timeout: 300}
			if how == "timeout" {
				call.Timeout = 5
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			answer := make(chan adaptertest.Result, 1)
			go func() { answer <- r.CallContext(ctx, toolName, call, false) }()
			mcptest.Eventually(t, "it starts", func() bool { _, err := os.Stat(r.Home + "/started"); return err == nil })
			switch how {
			case "timeout":
				if got := (<-answer).Structured; !got.Get("timed_out").Bool() || got.Get("stdout").Str != "partial\n" || got.Get("exit_status").Exists() {
					t.Errorf("got %s", got.Raw)
				}
			case "cancel":
				cancel()
				<-answer
			case "cut":
				r.Cut()
				if got := <-answer; !got.IsError || !strings.Contains(got.Text, "ssh proxied") {
					t.Errorf("got %s", got.Text)
				}
			}
			mcptest.Eventually(t, "it ends", func() bool { return exec.Command("flock", "-n", r.Home+"/lock", "true").Run() == nil })
			r.setUp("true")
		})
	}
}

func TestDaemonOutlivesItsCall(t *testing.T) {
	r := connect(t, sshserver.Direct, config.Full)
	r.setUp("nohup sh -c 'sleep 3; touch done' >/dev/null 2>&1 &")
	mcptest.Eventually(t, "it finishes", func() bool { _, err := os.Stat(r.Home + "/done"); return err == nil })
}

func TestManyCallsShareOneLogin(t *testing.T) {
	r := connect(t, sshserver.Direct, config.ReadOnly)
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() {
			if got := r.run(fmt.Sprint("echo ", i)); got.Structured.Get("stdout").Str != fmt.Sprintln(i) {
				t.Errorf("call %d got %s", i, got.Text)
			}
		})
	}
	calls.Wait()
	if n := r.Connections(); n != 1 {
		t.Errorf("%d logins", n)
	}
}

func TestHostWithoutBash(t *testing.T) {
	sh, err := exec.LookPath("sh")
	bin := t.TempDir()
	if err != nil || os.Symlink(sh, bin+"/sh") != nil {
		t.Fatal("cannot make a PATH with only sh")
	}
	for command, want := range map[string]string{"echo plain": "plain", "echo a &>/dev/null echo b": "has no bash"} {
		cmd := exec.Command(sh, "-c", request{Command: command}.script())
		cmd.Env = []string{"PATH=" + bin}
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("%s: got %s", command, out)
		}
	}
}

func TestUnknownHostKeyFailsToOpen(t *testing.T) {
	_, err := Kind.Open(t.Context(), adapter.Options{SSH: sshserver.Stranger, Environ: sshserver.Start(t).Environ()})
	if err == nil || !strings.Contains(err.Error(), "Host key verification failed") {
		t.Errorf("got %v", err)
	}
}

const fixture = `printf 'b\na\n' | tee a f x y >/dev/null; printf '#!/bin/sh\nrm x\n' >ls; chmod +x ls
	git init -q dir && cd dir && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first && git branch x`

func TestHandlerEnforcesTheMode(t *testing.T) {
	r := connect(t, sshserver.Direct, config.Write)
	r.setUp(fixture)
	before := r.files()
	if got := r.run("ls; rm x"); !got.IsError || !strings.Contains(got.Text, "refused") || !maps.Equal(before, r.files()) {
		t.Errorf("got %s", got.Text)
	}
	if !strings.Contains(r.Instructions, "only known inspection commands") {
		t.Errorf("the instructions are %q", r.Instructions)
	}
}

func TestChangesDoNotRun(t *testing.T) {
	r := connect(t, sshserver.Direct, config.ReadOnly)
	r.setUp(fixture)
	before := r.files()
	for _, command := range []string{
		"sort -o f", "find -delete", "git -C dir branch -D x", "date -s", "./ls", "cat a > b", "ls; rm x", "echo $(rm x)",
	} {
		gated, direct := r.CallGated(nil, toolName, request{Command: command}), r.run(command)
		if !strings.HasPrefix(gated.Text, "Not run") || !strings.HasPrefix(direct.Text, "refused") || !maps.Equal(before, r.files()) {
			t.Errorf("%s: the gate gave %s, and the handler %s", command, gated.Text, direct.Text)
		}
	}
}

func TestReadsRun(t *testing.T) {
	r := connect(t, sshserver.Direct, config.ReadOnly)
	r.setUp(fixture)
	before := r.files()
	for command, want := range map[string]string{
		"grep -E 'a|b' f": "b\na\n", "ps aux | head": "PID", "git -C dir log": "first", "git -C dir status": "clean", "df -h 2>&1": "Filesystem",
		// Judged but never reached, since a real kubectl would look for a cluster.
		"false && kubectl -n prod get pods || echo admitted": "admitted",
	} {
		if got := r.CallGated(nil, toolName, request{Command: command}); !strings.Contains(got.Structured.Get("stdout").Str, want) {
			t.Errorf("%s: got %s", command, got.Text)
		}
	}
	if !maps.Equal(before, r.files()) {
		t.Error("the files changed")
	}
}

func TestRulesApplyToEachCommand(t *testing.T) {
	r := connect(t, sshserver.Direct, config.ReadOnly)
	r.setUp(fixture)
	before := r.files()
	allowing := &config.Policy{Allow: adaptertest.Rules(t, "git pull*", "touch *")}
	denying := &config.Policy{Allow: adaptertest.Rules(t, "*"), Deny: adaptertest.Rules(t, "rm *")}
	for p, commands := range map[*config.Policy][]string{
		allowing: {"git pull; rm x", "git pull $(rm x)", "git pull > x", "git pull | tee x", "touch z $((x))"},
		denying:  {"cd dir && rm ../y", "/bin/rm y", "sh -c 'rm y'", "echo y | xargs rm"},
	} {
		for _, command := range commands {
			if got := r.CallGated(p, toolName, request{Command: command}); !strings.HasPrefix(got.Text, "Not run") || !maps.Equal(before, r.files()) {
				t.Errorf("%s: got %s", command, got.Text)
			}
		}
	}
	got := r.CallGated(allowing, toolName, request{Command: "touch z && ls", WorkingDir: "dir"})
	if got.Structured.Get("stdout").Str != "z\n" {
		t.Errorf("got %s", got.Text)
	}
}
