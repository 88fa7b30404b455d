package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/ssh/shell"
	"mcplug/internal/adapter/sshconn"
)

// keep is how much is kept of each end of stdout, in bytes.
const keep = 32 << 10

type result struct {
	ExitStatus *int   `json:"exit_status,omitzero"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr"`
	Truncated  bool   `json:"truncated,omitzero"`
	TimedOut   bool   `json:"timed_out,omitzero"`
	Note       string `json:"note,omitzero"`
}

func (s *instance) run(ctx context.Context, req *mcp.CallToolRequest) ([]byte, error) {
	r, subjects, err := s.read(req.Params.Arguments)
	if err := cmp.Or(err, adapter.Enforce(req, subjects)); err != nil {
		return nil, err
	}
	timeout := time.Duration(cmp.Or(r.Timeout, defaultTimeout) * float64(time.Second))
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return nil, fmt.Errorf("not run: %d other commands were running all the while; call again when they are done", maxRunning)
	}

	var stdout ends
	outcome, err := s.host.Run(ctx, r.script(), &stdout)
	res := result{Stdout: stdout.String(), Stderr: outcome.Stderr, Truncated: stdout.omitted() > 0 || outcome.StderrCut}
	var notes []string
	switch {
	case err == nil:
		res.ExitStatus = &outcome.Status
	case !outcome.Started:
		return nil, err
	case errors.Is(err, context.DeadlineExceeded):
		res.TimedOut = true
		notes = append(notes, fmt.Sprintf("The command was ended after %v; a larger timeout gives it longer.", timeout))
	default:
		return nil, fmt.Errorf("the command started, and what it did is not known: %w", err)
	}
	if stdout.omitted() > 0 {
		notes = append(notes, "The middle of stdout was cut; narrow it with grep, head or tail.")
	}
	if outcome.StderrCut {
		notes = append(notes, "Only the end of stderr was kept; add 2>&1 to see more.")
	}
	res.Note = strings.Join(notes, " ")
	return json.Marshal(res, jsontext.AllowInvalidUTF8(true))
}

// script runs the command in the shell for which it was judged.
func (r request) script() string {
	// Without GIT_OPTIONAL_LOCKS=0, git status writes the index and holds its lock.
	script := "export PAGER=cat GIT_PAGER=cat GIT_OPTIONAL_LOCKS=0 GIT_TERMINAL_PROMPT=0; "
	if dir := r.WorkingDir; dir != "" {
		base := "./" // so that neither CDPATH nor a leading dash means anything
		if dir == "~" || strings.HasPrefix(dir, "~/") {
			base, dir = `"$HOME"`, dir[1:]
		} else if dir[0] == '/' {
			base = ""
		}
		script += "cd " + base + sshconn.Quote(dir) + " || exit; "
	}
	script += "set -- " + sshconn.Quote(r.Command) + `; command -v bash >/dev/null && exec bash --norc -c -- "$1"; `
	if shell.Portable(r.Command) {
		return script + `exec sh -c -- "$1"`
	}
	return script + "echo 'not run: this host has no bash; write the command for a POSIX sh' >&2; exit 127"
}

// ends keeps the start and the end of a stream, in bounded memory.
type ends struct {
	head, tail []byte
	total      int64
}

func (e *ends) Write(p []byte) (int, error) {
	e.total += int64(len(p))
	room := min(len(p), keep-len(e.head))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	if excess := len(e.tail) - keep; excess > 0 {
		e.tail = e.tail[:copy(e.tail, e.tail[excess:])]
	}
	return len(p), nil
}

func (e *ends) omitted() int64 { return e.total - int64(len(e.head)+len(e.tail)) }

func (e *ends) String() string {
	if e.omitted() == 0 {
		return string(e.head) + string(e.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes cut]\n%s", e.head, e.omitted(), e.tail)
}
