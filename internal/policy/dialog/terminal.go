package dialog

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"mcplug/internal/policy"
)

// What is typed ahead of a question is no answer to it. Input has to pause for
// quiet before one is shown, or for longer if the last one vanished, since its
// answer may still be on the way.
const (
	quiet          = 50 * time.Millisecond
	quietAfterLoss = 1500 * time.Millisecond
)

// keys are what is typed for each answer.
var keys = map[policy.Answer]string{policy.Deny: "n", policy.Once: "y", policy.Session: "s", policy.Always: "a", policy.AlwaysTool: "t"}

// Terminal asks on a terminal, one question at a time. It reads nothing until
// the first question, and its read of in may last until the process ends.
func Terminal(in io.Reader, out io.Writer) policy.Dialog {
	typed := sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			for scanner := bufio.NewScanner(in); scanner.Scan(); {
				lines <- strings.ToLower(strings.TrimSpace(scanner.Text()))
			}
		}()
		return lines
	})
	var lost time.Time
	return func(ctx context.Context, q policy.Question) (policy.Answer, error) {
		for pause := max(quiet, quietAfterLoss-time.Since(lost)); pause > 0; {
			select {
			case _, open := <-typed():
				if !open {
					return "", io.EOF
				}
			case <-time.After(pause):
				pause = 0
			case <-ctx.Done():
				return "", nil
			}
		}
		var choices []string
		fmt.Fprintf(out, "\n%s\n\n", q.Describe())
		for _, answer := range q.Answers {
			choices = append(choices, keys[answer])
			fmt.Fprintf(out, "  %s  %s\n", keys[answer], answer.Label())
		}
		for {
			fmt.Fprintf(out, "Answer within %s [%s]: ", time.Until(q.Deadline).Round(time.Second), strings.Replace(strings.Join(choices, "/"), "n", "N", 1))
			select {
			case line, open := <-typed():
				switch {
				case !open:
					fmt.Fprintln(out)
					return "", io.EOF
				case line == "" || line == "no":
					return policy.Deny, nil
				case line == "yes":
					return policy.Once, nil
				case slices.Contains(choices, line):
					return q.Answers[slices.Index(choices, line)], nil
				}
			case <-ctx.Done():
				lost = time.Now()
				fmt.Fprintln(out, "\nThis call no longer waits here.")
				return "", nil
			}
		}
	}
}
