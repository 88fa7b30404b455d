package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"mcplug/internal/config"
	"mcplug/internal/daemon"
	"mcplug/internal/gateway"
	"mcplug/internal/policy"
	"mcplug/internal/policy/dialog"
	"mcplug/internal/printable"
	"mcplug/internal/supervisor"
	"mcplug/internal/textfile"
	"mcplug/internal/wire"
)

// maxBlocks bounds the content of a result that is printed as text.
const maxBlocks = 100_000

func init() { register(callCommand) }

func callCommand() *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "call one tool",
		ArgsUsage: "TOOL [JSON|-]",
		Category:  groupServers,
		Description: "It starts the tool's server, and the call passes policy and is logged like any other.\n" +
			"With -, the arguments come from standard input. A tool error exits with status 1.\n\n" +
			"Example:\n  plug call files_read_text_file '{\"path\": \"README.md\"}'",
		Flags:  []cli.Flag{endpointFlag("call through"), jsonFlag()},
		Action: configured(1, 2, runCall),
	}
}

func runCall(ctx context.Context, cmd *cli.Command, in invocation) error {
	input, err := callArguments(cmd, in.cfg, in.args[1:])
	if err != nil {
		return err
	}
	endpoint, err := chosenEndpoint(cmd, in.cfg)
	if err != nil {
		return err
	}
	opts := daemon.Options{Endpoint: endpoint, LogLevel: slog.LevelError}
	var asking atomic.Bool
	if ask := dialog.Terminal(os.Stdin, os.Stderr); onTerminal() && !slices.Contains(in.args[1:], "-") {
		opts.Dialog = func(ctx context.Context, q policy.Question) (policy.Answer, error) {
			asking.Store(true)
			defer asking.Store(false)
			answer, err := ask(ctx, q)
			if err != nil { // the end of input
				return policy.Deny, nil
			}
			return answer, nil
		}
	}
	d, err := daemon.ForCall(in.cfg, in.args[0], opts)
	if err != nil {
		return err
	}
	defer d.Close()
	if err := awaitServers(ctx, d.Supervisor); err != nil {
		return err
	}
	response, err := d.Call(ctx, gateway.Access{Endpoint: endpoint, Origin: "cli"}, "plug call", in.args[0], input, func(m *wire.Message) {
		if !asking.Load() {
			printProgress(m)
		}
	})
	if err != nil {
		return err
	}
	if failure := response.Err(); failure != nil {
		return explainFailure(failure, d.Supervisor.Set())
	}
	result := response.Result()
	if err := report(cmd, json.RawMessage(result.Bytes()), func() { printResult(result) }); err != nil || !result.True("isError") {
		return err
	}
	return errReported
}

func callArguments(cmd *cli.Command, cfg *config.Config, args []string) ([]byte, error) {
	if len(args) == 0 {
		return wire.Empty, nil
	}
	input := []byte(args[0])
	if args[0] == "-" {
		data, err := textfile.ReadAll(os.Stdin, "standard input", cfg.Server.MaxMessage>>20)
		if err != nil {
			return nil, err
		}
		input = textfile.Decode(data)
	}
	input = bytes.TrimSpace(input)
	if _, err := wire.ParseObject(input); err != nil {
		return nil, usagef(cmd, `the arguments must be one JSON object, such as '{"path": "."}': %w`, err)
	}
	return input, nil
}

// explainFailure adds to a protocol error the servers that are down, whose tools are unknown.
func explainFailure(failure *wire.Error, set *supervisor.Set) error {
	text := printable.Text(failure.Message)
	if failure.Code == jsonrpc.CodeInvalidParams && strings.HasPrefix(text, "Unknown tool") {
		text += "; `plug ls` lists the tools"
	}
	for _, server := range set.Servers {
		if status := server.Status(); status.Error != "" {
			text += fmt.Sprintf("\nserver %q is down: %s", status.Name, printable.Line(status.Error))
			for _, line := range status.LastLines() {
				text += "\n  | " + printable.Text(line)
			}
		}
	}
	return errors.New(text)
}

func printProgress(m *wire.Message) {
	if message := m.Params().String("message"); m.Method == wire.Progress && message != "" {
		fmt.Fprintln(os.Stderr, printable.Line(message))
	}
}

// printResult prints text as it is, unless it could drive a terminal, and names what is not text.
func printResult(result *wire.Object) {
	blocks, _ := wire.ParseArray(result.Get("content"), maxBlocks)
	if len(blocks) == 0 && result.Has("structuredContent") {
		fmt.Printf("%s\n", result.Get("structuredContent"))
	}
	for _, raw := range blocks {
		block, _ := wire.ParseObject(raw)
		if block.Has("resource") {
			block = block.Child("resource")
		}
		text := block.String("text")
		if !block.Has("text") {
			about := strings.Fields(block.String("type") + " " + block.String("mimeType") + " " + block.String("uri"))
			text = "[" + strings.Join(about, " ") + "; -json prints it]"
		}
		if term.IsTerminal(int(os.Stdout.Fd())) {
			text = printable.Text(strings.ReplaceAll(text, "\r\n", "\n"))
		}
		fmt.Println(strings.TrimSuffix(text, "\n"))
	}
}
