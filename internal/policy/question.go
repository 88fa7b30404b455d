package policy

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"mcplug/internal/printable"
)

// An Answer is the owner's reply to a [Question].
type Answer string

// The answers.
const (
	Deny    Answer = "deny"
	Once    Answer = "once"
	Session Answer = "session"
	Always  Answer = "always"
	// AlwaysTool allows an ordinary tool whatever its arguments.
	AlwaysTool Answer = "always-tool"
)

// Label is the answer as a button says it.
func (a Answer) Label() string {
	switch a {
	case Once:
		return "Allow once"
	case Session:
		return "Allow until plug quits"
	case Always:
		return "Always allow this call"
	case AlwaysTool:
		return "Always allow this tool"
	}
	return "Don't run"
}

// A Question is a call that waits for its owner. Its strings come from peers
// and are exact: show them through package printable, or use [Question.Describe].
type Question struct {
	// ID is unique across processes.
	ID     string `json:"id"`
	Server string `json:"server"`
	Client string `json:"client"`
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
	// Text is the whole call, which is what an approval covers. It is never cut.
	Text string `json:"text"`
	// Subjects are the statements or commands of the call that an adapter refused.
	Subjects []string  `json:"subjects,omitempty"`
	Deadline time.Time `json:"deadline"`
	// Answers are those on offer, starting with [Deny].
	Answers []Answer `json:"answers"`
	// WholeTool says that [AlwaysTool] is among them.
	WholeTool bool `json:"wholeTool"`
}

// Heading says who asks what of whom, and why it needs an answer, in text that is safe to show.
func (q Question) Heading() string {
	return fmt.Sprintf("Server: %s\nClient: %s\nTool: %s\nReason: %s", printable.Line(q.Server),
		printable.Line(cmp.Or(q.Client, "unnamed")), printable.Line(q.Tool), printable.Line(q.Reason))
}

// Describe is the whole question, in text that is safe to show.
func (q Question) Describe() string {
	var b strings.Builder
	b.WriteString(q.Heading())
	if len(q.Subjects) > 0 {
		b.WriteString("\n\nNeeds approval:")
	}
	for _, subject := range q.Subjects {
		// The bar keeps a subject's lines from passing for ours.
		b.WriteString(strings.ReplaceAll("\n"+printable.Text(subject), "\n", "\n| "))
	}
	b.WriteString("\n\nThe exact call:\n" + printable.Line(q.Text))
	return b.String()
}

// A Dialog puts a question on the owner's screen until ctx ends. An empty
// answer leaves the question to be answered elsewhere; an error means that
// nobody saw it.
type Dialog func(ctx context.Context, q Question) (Answer, error)

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }
