// Package shell takes a line of Bash apart into its commands, and says which of
// them only inspect.
//
// Syntax, programs and options all pass by being listed as harmless. Nothing
// here does I/O.
package shell

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLength is the longest text that is parsed, in bytes.
const MaxLength = 64 << 10

const (
	maxCommands = 500
	// maxDepth is of the tree: 50 nested substitutions, or a chain of 100 &&.
	maxDepth = 200
	// maxFrames stops the parser, which recurses without a limit of its own.
	maxFrames = 2000
)

var errTooComplex = fmt.Errorf("it nests too deeply or has over %d commands", maxCommands)

// A Command is one simple command, with the verdict on it.
type Command struct {
	// Text has the words as written, one space apart. Assignments, and
	// redirections that touch a file, come first, where a rule such as
	// `git pull*` cannot cover them.
	Text string
	// Aliases are other spellings, for deny rules: unquoted, without the
	// program's directory, and the commands that it would run in turn.
	Aliases []string
	// Reason says why it is not known to only inspect, and is empty if it is.
	Reason string
	// Opaque marks a whole text that may run more than can be seen in it.
	Opaque bool
	// Unparsed marks an opaque text whose commands could not even be listed.
	Unparsed bool
}

// Classify returns the commands of text, those in substitutions included. It
// returns none if text has only space and comments.
func Classify(text string) []Command {
	budget := aliasBudget
	return classify(text, syntax.LangBash, &budget)
}

// Portable reports whether a plain sh finds the same commands in text as Bash
// does. It does not for `ls &>/dev/null rm x`, where sh runs rm.
func Portable(text string) bool {
	budget := aliasBudget
	return !strings.Contains(text, "$'") && slices.EqualFunc(Classify(text), classify(text, syntax.LangPOSIX, &budget), func(a, b Command) bool {
		return a.Text == b.Text && a.Reason == b.Reason && a.Opaque == b.Opaque
	})
}

func classify(text string, language syntax.LangVariant, budget *int) []Command {
	w := walker{source: text, budget: budget}
	err := w.parse(language)
	if err == nil && w.hidden == "" {
		return w.commands
	}
	whole := Command{Text: strings.Trim(text, " \t\n"), Reason: w.hidden, Opaque: true}
	if err != nil {
		whole.Reason, whole.Unparsed = fmt.Sprintf("it cannot be read as shell commands: %.200s", err), true
	}
	for _, c := range w.commands {
		whole.Aliases = append(append(whole.Aliases, c.Text), c.Aliases...)
	}
	return []Command{whole}
}

func (w *walker) parse(language syntax.LangVariant) (err error) {
	if len(w.source) > MaxLength {
		return fmt.Errorf("it is longer than %d KiB", MaxLength>>10)
	}
	// A fault in the parser must not end the gateway.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(shallowReader{strings.NewReader(w.source)}, "")
	// Bash runs the lines before a syntax error, so deny rules get to see them.
	if file != nil {
		syntax.Walk(file, w.visit)
	}
	switch {
	case err != nil:
		return err
	case strings.ContainsFunc(w.source, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		// The parser skips a NUL and takes a carriage return for space; Bash does neither.
		return errors.New("it holds a carriage return or another control character; write one as $'\\r'")
	}
	return w.err
}

// A shallowReader feeds the parser a little at a time, and fails once it is
// called from too deep a stack. No count of brackets would see every way to nest.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooComplex
	}
	return r.text.Read(p)
}
