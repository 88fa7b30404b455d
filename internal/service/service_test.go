package service

import (
	"encoding/xml"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/state"
	"mcplug/internal/textfile"
)

const awkward = `/a b/50% $HOME "<&>'\é`

func render(t *testing.T, goos string, spec Spec) (*Service, string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "c.json")
	store, err := state.OpenAt(t.TempDir(), path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := For(goos, path, store)
	if err != nil {
		t.Fatal(err)
	}
	text, err := s.Text(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s, text
}

// texts returns what an XML document says, between its tags.
func texts(t *testing.T, document string) (all []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(document))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		if text, ok := token.(xml.CharData); ok && strings.TrimSpace(string(text)) != "" {
			all = append(all, string(text))
		}
	}
}

func TestUnitKeepsTextAsText(t *testing.T) {
	s, text := render(t, "linux", Spec{Command: []string{"/$x/plug", awkward}, Dir: awkward, Env: map[string]string{"K": awkward}})
	for _, line := range []string{
		`ExecStart="/$x/plug" "/a b/50%% $$HOME \"<&>'\\é"`, `WorkingDirectory=/a b/50%% $HOME "<&>'\é/`, `Environment="K=/a b/50%% $HOME \"<&>'\\é"`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("%s is missing from:\n%s", line, text)
		}
	}
	for _, spec := range []Spec{{Command: []string{"/plug", "a\nExecStartPre=x"}}, {Command: []string{"/plug"}, Env: map[string]string{"K": "hunter2\n"}}} {
		if _, err := s.Text(spec); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a line break gave %v", err)
		}
	}
}

func TestAgentKeepsTextAsText(t *testing.T) {
	s, text := render(t, "darwin", Spec{Command: []string{"/plug", awkward}, Dir: awkward, Env: map[string]string{"K": awkward}})
	want := []string{"Label", s.Name, "ProgramArguments", "/plug", awkward, "EnvironmentVariables", "K", awkward, "WorkingDirectory", awkward, "StandardErrorPath", s.Log}
	if got := texts(t, text); !slices.Equal(got[:len(want)], want) {
		t.Errorf("got %q", got)
	}
}

func TestTaskKeepsTextAsText(t *testing.T) {
	s, text := render(t, "windows", Spec{Command: []string{`C:\R&D é\plug.exe`, "-config", `C:\a b\c.json`}, Dir: `C:\a b`})
	got := texts(t, string(textfile.Decode(s.encode(text))))
	if want := []string{`--headless "C:\R&D é\plug.exe" "-config" "C:\a b\c.json"`, `C:\a b`}; !slices.Equal(got[len(got)-2:], want) {
		t.Errorf("got %q", got)
	}
}
