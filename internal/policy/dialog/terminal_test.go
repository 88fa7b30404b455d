package dialog

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/policy"
)

func TestTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keyboard := io.Pipe()
		defer keyboard.Close()
		var screen strings.Builder
		dialog := Terminal(in, &screen)
		q := policy.Question{Text: "rm \x1b[2J", Answers: []policy.Answer{policy.Deny, policy.Once, policy.Session, policy.Always}}
		// ask types each line after its pause, and withdraws the question after a minute.
		ask := func(pause time.Duration, lines ...string) policy.Answer {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			go func() {
				for _, line := range lines {
					time.Sleep(pause)
					_, _ = io.WriteString(keyboard, line+"\n")
				}
			}()
			answer, err := dialog(ctx, q)
			if err != nil {
				t.Fatal(err)
			}
			return answer
		}
		for i, step := range []struct {
			pause time.Duration
			lines []string
			want  policy.Answer
		}{
			{time.Second, []string{" Y"}, policy.Once},
			{time.Second, []string{""}, policy.Deny},
			{time.Second, []string{"t", "what", "a"}, policy.Always}, // t is not on offer
			{0, []string{"y"}, ""},                                   // typed ahead
			{time.Second, []string{"y"}, ""},                         // meant for the one that has just vanished
			{2 * time.Second, []string{"s"}, policy.Session},
		} {
			if got := ask(step.pause, step.lines...); got != step.want {
				t.Errorf("step %d: got %q, want %q", i, got, step.want)
			}
		}
		if text := screen.String(); strings.Contains(text, "\x1b") || !strings.Contains(text, "[N/y/s/a]") {
			t.Errorf("the screen shows %q", text)
		}
	})
}
