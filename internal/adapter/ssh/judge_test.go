package ssh

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/adapter"
)

func TestModes(t *testing.T) {
	for _, c := range []struct {
		command                          string
		writes, refused, refusedWhenFull bool
	}{
		{"ls", false, false, false},
		{"rm x", true, true, false},
		{"echo $((x))", true, true, false},
		{"echo (", true, true, true},
	} {
		for full, refused := range map[bool]bool{false: c.refused, true: c.refusedWhenFull} {
			got, err := (&instance{full: full}).Judge(toolName, fmt.Appendf(nil, `{"command":%q}`, c.command))
			if err != nil || len(got) != 1 || got[0].Writes != c.writes || (got[0].Refusal != "") != refused {
				t.Errorf("%s, full %v: got %+v, %v", c.command, full, got, err)
			}
		}
	}
}

func TestWorkingDirIsPartOfTheSubject(t *testing.T) {
	got, err := new(instance).Judge(toolName, []byte(`{"command":"git pull","working_dir":"/srv/my app"}`))
	if err != nil || got[0].Text != `git pull (in "/srv/my\x20app")` || !slices.Contains(got[0].Aliases, "git pull") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`{}`:                                               "nothing to run",
		`{"command":"# note"}`:                             "nothing to run",
		`{"command":"ls","Command":"rm x"}`:                "unknown argument",
		`{"command":"ls","command":"rm x"}`:                "duplicate",
		`{"command":"ls\u0000"}`:                           "NUL",
		`{"command":"ls","working_dir":"a\nb"}`:            "control characters",
		`{"command":"ls","timeout":30000}`:                 "in seconds",
		`{"command":"` + strings.Repeat("a", 70000) + `"}`: "64 KiB",
	} {
		if _, err := new(instance).Judge(toolName, []byte(arguments)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", arguments, err, want)
		}
	}
	if _, err := Kind.Open(t.Context(), adapter.Options{}); err == nil || !strings.Contains(err.Error(), "not a host") {
		t.Errorf("no host: got %v", err)
	}
}
