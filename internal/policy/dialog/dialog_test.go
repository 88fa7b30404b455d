//go:build !windows

package dialog

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcplug/internal/policy"
)

var question = policy.Question{
	Server: "prod", Client: "claude-code", Tool: "query", Reason: "the mode is read-only, and DELETE changes rows",
	Subjects: []string{"DELETE FROM notes\nWHERE body = '<b>é</b> $(id) \u202e'"},
	Text:     `query {"sql":"DELETE FROM notes\nWHERE body = '<b>é</b> $(id) ` + "\u202e" + `'"}`,
	Answers:  []policy.Answer{policy.Deny, policy.Once, policy.Session, policy.Always, policy.AlwaysTool},
}

func questionOf(length int) policy.Question {
	q := question
	q.Text = "query " + strings.Repeat("é", length) + " END"
	return q
}

// standIn puts a shell script on PATH in place of a dialog program.
func standIn(t *testing.T, name, script string) policy.Dialog {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	return program{name, fixedRows, kdialog}.ask
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		name, script string
		q            policy.Question
		want         policy.Answer
		fails        bool
	}{
		{"kdialog", "echo Allow once", question, policy.Once, false},
		{"kdialog", "exit 1", question, policy.Deny, false},
		{"kdialog", "echo yes", question, policy.Deny, false},
		{"kdialog", "exit 134", question, "", true},
		{"osascript", "exit 1", question, "", true},
		{"kdialog", "echo Allow once", questionOf(2000), policy.Deny, false},
		{"kdialog", "echo Answer elsewhere", questionOf(2000), "", false},
	} {
		if got, err := standIn(t, c.name, c.script)(t.Context(), c.q); got != c.want || (err != nil) != c.fails {
			t.Errorf("%s doing %q: got %q, %v; want %q", c.name, c.script, got, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := standIn(t, "kdialog", "echo Allow once")(ctx, question); !errors.Is(err, context.Canceled) {
		t.Errorf("a withdrawn question gave %v", err)
	}
}

func TestTextIsData(t *testing.T) {
	f, _ := program{rows: fixedRows}.form(question)
	for name, prepare := range map[string]func(*exec.Cmd, form){"zenity": zenity, "kdialog": kdialog, "osascript": osascript, "powershell": powershell} {
		cmd, other := exec.Command(name), exec.Command(name)
		prepare(cmd, f)
		prepare(other, form{"other", f.choices})
		args := strings.Join(cmd.Args, " ")
		if name != "kdialog" && args != strings.Join(other.Args, " ") || strings.Contains(args, "<b>") || strings.Contains(args, `\u`) {
			t.Errorf("%s takes the text in %q", name, args)
		}
	}
}

func TestNone(t *testing.T) {
	standIn(t, "zenity", "")
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	t.Setenv("SSH_CONNECTION", "remote")
	for _, goos := range []string{"linux", "darwin", "windows"} {
		if candidates(goos) != nil {
			t.Errorf("%s has a dialog without a screen", goos)
		}
	}
	t.Setenv("DISPLAY", "unused")
	t.Setenv("SSH_CONNECTION", "")
	for value, want := range map[string]bool{"": true, "off": false} {
		if t.Setenv(Env, value); (Find() != nil) != want {
			t.Errorf("%s=%s: want a dialog: %v", Env, value, want)
		}
	}
}
