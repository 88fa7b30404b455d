package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"mcplug/internal/preset"
	"mcplug/internal/printable"
	"mcplug/internal/secret"
	"mcplug/internal/textfile"
)

func init() { register(addCommand) }

func addCommand() *cli.Command {
	return &cli.Command{
		Name:      "add",
		Category:  groupServers,
		Usage:     "add a server to the config",
		ArgsUsage: "NAME [URL | SQLITE-FILE | PRESET | -- COMMAND...]",
		Description: "Presets: " + strings.Join(preset.Names(), ", ") + `.
Passwords and tokens go to the keyring. A URL of - is read from stdin.

Example:
  plug add linear
  plug add filesystem ~/notes
  plug add time -env TZ=UTC -- uvx mcp-server-time
  plug add docs https://example.com/mcp -header 'Authorization: Bearer TOKEN'
  plug add prod postgres://reader:PASSWORD@db.internal/app -ssh bastion`,
		DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "env", Usage: "give the command the variable `NAME=VALUE`"},
			&cli.StringSliceFlag{Name: "header", Usage: "send the header `'NAME: VALUE'`"},
			&cli.StringFlag{Name: "ssh", Usage: "reach the database through `HOST`"},
			jsonFlag(),
		},
		Action: located(0, math.MaxInt, runAdd),
	}
}

func runAdd(_ context.Context, cmd *cli.Command, in invocation) error {
	request, err := addRequest(cmd)
	if err != nil {
		return err
	}
	added, err := preset.Add(in.path, secret.Open(in.store), request)
	if err != nil {
		return err
	}
	return report(cmd, added, func() {
		fmt.Println("added", printable.Line(added.Name), "to", in.path)
		for _, name := range added.Stored {
			fmt.Println("stored the secret", name)
		}
		printNotes(cmd, append(added.Notes, "check it with `plug ls`"))
	})
}

func addRequest(cmd *cli.Command) (r preset.Request, err error) {
	args := cmd.Args().Slice()
	// The parser drops the --, but the root still has the words as they were typed.
	typed := cmd.Root().Args().Slice()
	if i := slices.Index(typed, "--"); i >= 0 {
		r.Command = typed[i+1:]
		if args = args[:max(0, len(args)-len(r.Command))]; len(r.Command) == 0 {
			return r, usagef(cmd, "missing the command after --")
		}
	}
	if len(args) == 0 {
		return r, usagef(cmd, "missing argument: want %s", cmd.ArgsUsage)
	}
	r.Name, r.Target, r.SSH = args[0], args[1:], cmd.String("ssh")
	if strings.Contains(r.Name, "://") {
		return r, usagef(cmd, "give a name before the URL")
	}
	if slices.Equal(r.Target, []string{"-"}) {
		line, err := textfile.ReadAll(os.Stdin, "stdin", 1)
		if err != nil {
			return r, err
		}
		r.Target = []string{strings.TrimSpace(string(textfile.Decode(line)))}
	}
	if r.Env, err = pairsFlag(cmd, "env", "="); err != nil {
		return r, err
	}
	r.Headers, err = pairsFlag(cmd, "header", ":")
	for name, value := range r.Headers {
		r.Headers[name] = strings.TrimSpace(value)
	}
	return r, err
}

func pairsFlag(cmd *cli.Command, flag, separator string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range cmd.StringSlice(flag) {
		name, value, ok := strings.Cut(pair, separator)
		if !ok {
			return nil, usagef(cmd, "-%s takes NAME%sVALUE", flag, separator)
		}
		pairs[name] = value
	}
	return pairs, nil
}
