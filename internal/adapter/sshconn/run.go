package sshconn

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"mcplug/internal/child"
)

// The login shell may be fish or csh, whose quoting differs, so it sees only
// this fixed line. The script arrives on stdin.
const bootstrap = `exec sh -c 'IFS= read -r plug_script && eval "$plug_script"'`

// supervised runs a script beside a watcher. Without a terminal sshd signals
// nothing when its client leaves, but it does close stdin; the watcher then ends
// the session that sshd made for us or, under a server that makes none, our
// children. The marks fence the script's stderr off from ssh's own.
const supervised = `plug_nl=$(printf '\n.'); plug_nl=${plug_nl%%.}; exec 3<&0 </dev/null; ` +
	`(trap '' TERM; read -r _ <&3; for s in TERM KILL; do pkill -$s -s $$ || kill -$s -$$ || pkill -$s -P $$; sleep 2; done) >/dev/null 2>&1 & ` +
	`plug_watcher=$!; exec 3<&-; echo %[1]s-start >&2; (%[2]s); ` +
	`plug_status=$?; kill -KILL $plug_watcher; echo %[1]s-exit $plug_status >&2` + "\n"

// Quote makes text one word of a script for [Host.Run].
func Quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'"$plug_nl"'`).Replace(text) + "'"
}

// An Outcome is how a script ended.
type Outcome struct {
	// Started is set if the script is known to have begun.
	Started bool
	// Status is its exit status, or -1 if it did not get to one.
	Status int
	// Stderr is the end of what it wrote there, and StderrCut says that there was more.
	Stderr    string
	StderrCut bool
}

// Run runs one line of POSIX sh on the host, with no input. If ctx ends or the
// connection dies first, the script's processes are ended there too, and the
// error comes with what is known so far.
func (h *Host) Run(ctx context.Context, script string, stdout io.Writer) (Outcome, error) {
	out := Outcome{Status: -1}
	p, err := h.startClient(ctx, []string{"-oLogLevel=ERROR", "-oSessionType=default"}, bootstrap)
	if err != nil {
		return out, err
	}
	defer p.stop()
	defer context.AfterFunc(ctx, p.stop)()
	mark := "plug-" + rand.Text()
	go fmt.Fprintf(p.Stdin, supervised, mark, script)
	_, _ = io.Copy(stdout, p.Stdout) // fails only when stop closes the pipe
	<-p.Done()

	text, status, exited := strings.Cut(p.stderr.String(), mark+"-exit ")
	if _, after, ok := strings.Cut(text, mark+"-start\n"); ok {
		out.Started, out.Stderr = true, after
	} else if exited || len(text) > child.TailSize/2 { // more than ssh says for itself
		out.Started, out.Stderr, out.StderrCut = true, text, true
	}
	switch {
	case exited:
		_, err = fmt.Sscan(status, &out.Status)
	case ctx.Err() != nil:
		err = h.gaveUp(ctx, "")
	default:
		err = h.failure(p.lastWords())
	}
	return out, err
}
