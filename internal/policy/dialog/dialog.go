// Package dialog asks the owner about a call in a window of their desktop.
//
// Each program gets a fixed script, if any, and the question as data.
package dialog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"mcplug/internal/policy"
)

// Env names the variable that turns dialogs off when it is "off".
const Env = "MCPLUG_DIALOG"

const (
	title = "MCPlug: run this call?"
	// elsewhere is the choice that leaves a question open.
	elsewhere = "Answer elsewhere"
	// columns is how many characters are taken to fit on a row.
	columns = 60
	// The rows that fit in a window that scrolls, and in one that does not.
	scrollingRows, fixedRows = 200, 24
)

// A form is what a window holds. The first choice is the default.
type form struct {
	text    string
	choices []string
}

// A program is one desktop's way to show a form. It prints the choice made, or
// nothing if the window was closed.
type program struct {
	name    string
	rows    int
	prepare func(cmd *exec.Cmd, f form)
}

// Find returns this desktop's dialog, or nil if there is none. It starts nothing.
func Find() policy.Dialog {
	if strings.EqualFold(os.Getenv(Env), "off") {
		return nil
	}
	for _, p := range candidates(runtime.GOOS) {
		if _, err := exec.LookPath(p.name); err == nil {
			return p.ask
		}
	}
	return nil
}

func candidates(goos string) []program {
	remote := os.Getenv("SSH_CONNECTION") != "" // the screen, if any, is not this user's
	switch {
	case goos == "darwin" && !remote:
		return []program{{"/usr/bin/osascript", fixedRows, osascript}}
	case goos == "windows" && !remote:
		return []program{{"powershell.exe", scrollingRows, powershell}}
	case goos != "darwin" && goos != "windows" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return []program{{"zenity", scrollingRows, zenity}, {"kdialog", fixedRows, kdialog}}
	}
	return nil
}

func (p program) ask(ctx context.Context, q policy.Question) (policy.Answer, error) {
	f, offered := p.form(q)
	cmd := exec.CommandContext(ctx, p.name)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	hideConsole(cmd)
	p.prepare(cmd, f)
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}

	choice := strings.TrimSpace(stdout.String())
	for _, answer := range offered {
		if choice == answer.Label() {
			return answer, nil
		}
	}
	if err != nil && !dismissed(p.name, err, stderr.String()) {
		return "", fmt.Errorf("%s: %w: %.300s", p.name, err, strings.TrimSpace(stderr.String()))
	}
	if choice == elsewhere {
		return "", nil
	}
	return policy.Deny, nil
}

// dismissed tells a closed window from a failure. zenity and kdialog give
// status 1 for the first; GTK gives it too when it cannot reach the screen.
func dismissed(name string, err error, stderr string) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1 && (name == "zenity" || name == "kdialog") && !strings.Contains(stderr, "open display")
}

// form lays out a question. Nobody may allow what they were not shown, so a
// question that does not fit offers only to refuse.
func (p program) form(q policy.Question) (form, []policy.Answer) {
	f := form{text: q.Describe()}
	if rows(f.text) <= p.rows {
		for _, answer := range q.Answers {
			f.choices = append(f.choices, answer.Label())
		}
		return f, q.Answers
	}
	f.text = fmt.Sprintf("This call is too long to show here (%d characters), so it cannot be allowed here.\n"+
		"To read and answer it, run `plug approvals` or open the console before %s.",
		utf8.RuneCountInString(q.Text), q.Deadline.Format(time.TimeOnly))
	if headed := q.Heading() + "\n\n" + f.text; rows(headed) <= p.rows {
		f.text = headed
	}
	f.choices = []string{policy.Deny.Label(), elsewhere}
	return f, []policy.Answer{policy.Deny}
}

func rows(text string) (n int) {
	for line := range strings.Lines(text) {
		n += 1 + utf8.RuneCountInString(line)/columns
	}
	return n
}
