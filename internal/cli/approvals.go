package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/policy"
	"mcplug/internal/policy/dialog"
	"mcplug/internal/state"
)

func init() { register(approvalsCommand) }

func approvalsCommand() *cli.Command {
	return &cli.Command{
		Name:      "approvals",
		Usage:     "answer the calls that wait for you",
		ArgsUsage: "[ANSWER ID]",
		Category:  groupAccess,
		Description: `With no arguments it watches every gateway on the config, and asks about each call.
Without a terminal it prints them, to be answered by ID. The answers:

  allow        this once
  session      until that gateway quits
  always       this exact call, as a rule in the config
  always-tool  the tool with any arguments, as a rule
  deny         do not run it

Example:
  plug approvals
  plug approvals -json
  plug approvals allow k3xq7mzp2a`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the waiting calls as JSON, and exit"},
			&cli.BoolFlag{Name: "f", Usage: "with -json, keep watching, and print each call as a line"},
		},
		Action: located(0, 2, runApprovals),
	}
}

// answerWord is an answer as the command line spells it.
func answerWord(answer policy.Answer) string {
	if answer == policy.Once {
		return "allow"
	}
	return string(answer)
}

func runApprovals(ctx context.Context, cmd *cli.Command, in invocation) error {
	switch {
	case len(in.args) == 1:
		return usagef(cmd, "missing argument: want %s", cmd.ArgsUsage)
	case len(in.args) == 2:
		return answerByID(ctx, cmd, in.store, in.args[0], in.args[1])
	case cmd.Bool("json") && !cmd.Bool("f"):
		gateways, err := control.Statuses(ctx, in.store)
		if err != nil {
			return err
		}
		return report(cmd, control.Waiting(gateways), nil)
	}
	announce := sync.OnceFunc(func() {
		fmt.Fprintf(os.Stderr, "Watching for calls that need approval, on %s. Ctrl-C ends it.\n", in.path)
	})
	if onTerminal() && !cmd.Bool("json") {
		return promptForApprovals(ctx, in.store, announce)
	}
	var shown []control.Approval
	return control.WatchAll(ctx, in.store, true, func(gateways []control.Running) {
		announce()
		waiting := control.Waiting(gateways)
		for _, a := range waiting {
			if !holds(shown, a.ID) {
				printApproval(cmd, a)
			}
		}
		shown = waiting
	})
}

// onTerminal reports whether somebody can be asked on standard input and standard error.
func onTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

func holds(approvals []control.Approval, id string) bool {
	return slices.ContainsFunc(approvals, func(a control.Approval) bool { return a.ID == id })
}

func printApproval(cmd *cli.Command, a control.Approval) {
	if cmd.Bool("json") {
		_ = json.NewEncoder(os.Stdout).Encode(a)
		return
	}
	fmt.Printf("\n%s\n\nAnswer within %s with one of:\n", a.Describe(), time.Until(a.Deadline).Round(time.Second))
	for _, answer := range a.Answers {
		fmt.Printf("  %-38s # %s\n", "plug approvals "+answerWord(answer)+" "+a.ID+config.Flag(cmd.String("config")), answer.Label())
	}
}

func answerByID(ctx context.Context, cmd *cli.Command, store *state.Store, word, id string) error {
	answers := []policy.Answer{policy.Once, policy.Session, policy.Always, policy.AlwaysTool, policy.Deny}
	i := slices.IndexFunc(answers, func(a policy.Answer) bool { return answerWord(a) == word })
	if i < 0 {
		return usagef(cmd, "the answer is allow, session, always, always-tool or deny, not %q", word)
	}
	gateways, err := control.Statuses(ctx, store)
	if err != nil {
		return err
	}
	for _, a := range control.Waiting(gateways) {
		if a.ID != id {
			continue
		}
		if err := a.Answer(ctx, answers[i]); err != nil {
			return err
		}
		return report(cmd, map[string]string{"id": id, "answer": word}, func() { fmt.Println("Answered:", answers[i].Label()) })
	}
	return policy.ErrNotWaiting
}

// promptForApprovals asks about one call after another, the oldest first.
func promptForApprovals(ctx context.Context, store *state.Store, announce func()) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	updates, failed := make(chan []control.Approval), make(chan error, 1)
	workers.Go(func() {
		failed <- control.WatchAll(ctx, store, true, func(gateways []control.Running) {
			announce()
			select {
			case updates <- control.Waiting(gateways):
			case <-ctx.Done():
			}
		})
	})

	ask, asked := dialog.Terminal(os.Stdin, os.Stderr), make(chan error, 1)
	var waiting []control.Approval
	// last is the call that is on screen, while withdraw is set, or else that last was.
	var last string
	var withdraw func()
	for {
		select {
		case err := <-failed:
			return err
		case waiting = <-updates:
			if withdraw != nil && !holds(waiting, last) {
				withdraw()
			}
		case err := <-asked:
			if withdraw = nil; errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				fmt.Fprintln(os.Stderr, "plug:", err)
			}
		}
		i := slices.IndexFunc(waiting, func(a control.Approval) bool { return a.ID != last })
		if withdraw != nil || i < 0 {
			continue
		}
		a := waiting[i]
		onScreen, cancel := context.WithCancel(ctx)
		last, withdraw = a.ID, cancel
		workers.Go(func() {
			defer cancel()
			answer, err := ask(onScreen, a.Question)
			if answer != "" {
				if err = a.Answer(ctx, answer); err == nil {
					fmt.Fprintln(os.Stderr, "Answered:", answer.Label())
				}
			}
			asked <- err
		})
	}
}
