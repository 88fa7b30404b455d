package ssh

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/ssh/shell"
	"mcplug/internal/policy"
)

const (
	toolName = "run_command"
	// The timeouts are in seconds.
	defaultTimeout, maxTimeout = 30, 600
	maxDir                     = 4096
)

type request struct {
	Command    string  `json:"command"`
	WorkingDir string  `json:"working_dir"`
	Timeout    float64 `json:"timeout"`
}

func (s *instance) Judge(tool string, arguments []byte) ([]policy.Subject, error) {
	if tool != toolName {
		return nil, fmt.Errorf("unknown tool %q", tool)
	}
	_, subjects, err := s.read(arguments)
	return subjects, err
}

func (s *instance) read(arguments []byte) (request, []policy.Subject, error) {
	var r request
	if err := adapter.Decode(arguments, &r); err != nil {
		return r, nil, err
	}
	switch {
	case len(r.Command) > shell.MaxLength:
		return r, nil, fmt.Errorf("the command is longer than %d KiB; split it into several calls", shell.MaxLength>>10)
	case strings.ContainsRune(r.Command, 0):
		return r, nil, errors.New("the command holds a NUL, which no shell takes; remove it")
	case len(r.WorkingDir) > maxDir || strings.ContainsFunc(r.WorkingDir, unicode.IsControl):
		return r, nil, fmt.Errorf("working_dir must be a path of at most %d bytes, with no control characters", maxDir)
	case r.Timeout < 0 || r.Timeout > maxTimeout:
		return r, nil, fmt.Errorf("timeout is in seconds, and at most %d", maxTimeout)
	}
	commands := shell.Classify(r.Command)
	if len(commands) == 0 {
		return r, nil, errors.New(`there is nothing to run; give a "command"`)
	}
	subjects := make([]policy.Subject, len(commands))
	for i, c := range commands {
		subject := policy.Subject{Text: c.Text, Aliases: c.Aliases, Writes: c.Reason != "", Opaque: c.Opaque}
		// Deny rules cannot see into text that does not parse, so no mode admits it.
		if !s.full || c.Unparsed {
			subject.Refusal = c.Reason
		}
		if r.WorkingDir != "" {
			subject.Text, subject.Aliases = c.Text+inDirectory(r.WorkingDir), append(subject.Aliases, c.Text)
		}
		subjects[i] = subject
	}
	return r, subjects, nil
}

// inDirectory follows a command, so that `git pull*` still matches. It is no
// valid shell, so no command can end in it, and it spells out spaces, so that a
// directory's name cannot supply the words that a rule asks for.
func inDirectory(dir string) string {
	return " (in " + strings.ReplaceAll(strconv.Quote(dir), " ", `\x20`) + ")"
}
