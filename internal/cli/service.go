package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v3"

	"mcplug/internal/clients"
	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/secret"
	"mcplug/internal/service"
)

func init() { register(serviceCommand) }

func serviceCommand() *cli.Command {
	return &cli.Command{
		Name:        "service",
		Usage:       "start the gateway at login",
		Category:    groupRunning,
		Description: "It is a systemd user unit, a launchd agent or a scheduled task.\n\nExample:\n  plug service install",
		Action: func(_ context.Context, cmd *cli.Command) error {
			return usagef(cmd, "want install or uninstall")
		},
		Commands: []*cli.Command{{
			Name:  "install",
			Usage: "install the service, and start or restart it",
			Description: "It serves the config's transport, or the socket for `plug bridge` if that is stdio.\n\n" +
				"Example:\n  plug service install -dry-run\n  plug service install -env NGROK_AUTHTOKEN",
			Flags: []cli.Flag{
				&cli.StringSliceFlag{Name: "env", Usage: "copy the variable `NAME` into the service's file, which only you can read"},
				&cli.BoolFlag{Name: "dry-run", Usage: "print the file, and write nothing"},
				jsonFlag(),
			},
			Action: configured(0, 0, installService),
		}, {
			Name:        "uninstall",
			Usage:       "stop the service and remove it",
			Description: "Example:\n  plug service uninstall",
			Flags:       []cli.Flag{jsonFlag()},
			Action:      located(0, 0, uninstallService),
		}},
	}
}

func installService(ctx context.Context, cmd *cli.Command, in invocation) error {
	if in.cfg.Embedded {
		return fmt.Errorf("there is no config at %s; run `plug init`, `plug add` or `plug import` first", in.path)
	}
	s, err := service.For(runtime.GOOS, in.path, in.store)
	if err != nil {
		return err
	}
	spec, err := serviceSpec(cmd, in.cfg)
	if err != nil {
		return err
	}
	result := struct {
		*service.Service
		Text  string   `json:"text,omitempty"`
		Notes []string `json:"notes,omitempty"`
	}{Service: s, Notes: missingVariables(in.cfg, spec)}
	if cmd.Bool("dry-run") {
		result.Text, err = s.Text(spec)
	} else {
		gateways, _ := control.Statuses(ctx, in.store)
		for _, g := range gateways {
			if g.Socket != "" && !s.Installed() {
				result.Notes = append(result.Notes, fmt.Sprintf("%s is in its way; end that process and install again at once, and its bridges move over", gatewayName(g)))
			}
		}
		err = s.Install(ctx, spec)
	}
	if err != nil {
		return err
	}
	return report(cmd, result, func() {
		if fmt.Print(result.Text); result.Text == "" {
			fmt.Printf("installed %s in %s\n", s.Name, s.File)
			result.Notes = append(result.Notes, "`plug status` shows the gateway once it is up")
			if s.Log != "" {
				result.Notes = append(result.Notes, "for its log, see "+s.Log)
			}
		}
		printNotes(cmd, result.Notes)
	})
}

func serviceSpec(cmd *cli.Command, cfg *config.Config) (service.Spec, error) {
	target, err := clients.NewTarget(cfg.Path)
	spec := service.Spec{Command: []string{target.Executable, "-config", cfg.Path}, Dir: cfg.Dir(), Env: map[string]string{}}
	if cfg.Server.Transport == config.Stdio {
		spec.Command = append(spec.Command, "-transport", string(config.Unix))
	}
	if runtime.GOOS == "windows" {
		if cmd.IsSet("env") {
			return spec, usagef(cmd, "a scheduled task gets your account's variables; set them with `setx`")
		}
		return spec, err
	}
	spec.Env["PATH"] = os.Getenv("PATH")
	maps.Copy(spec.Env, target.Env)
	for _, name := range cmd.StringSlice("env") {
		if strings.Contains(name, "=") {
			return spec, usagef(cmd, "-env takes a variable's name alone")
		} else if spec.Env[name] = os.Getenv(name); spec.Env[name] == "" {
			return spec, fmt.Errorf("-env: %s is not set here; export it first", name)
		} else if cmd.Bool("dry-run") {
			spec.Env[name] = secret.Mask
		}
	}
	return spec, err
}

// missingVariables names those that the config uses, and a service does not get from a shell.
func missingVariables(cfg *config.Config, spec service.Spec) (notes []string) {
	fix := "add -env %[1]s"
	if runtime.GOOS == "windows" {
		fix = "set it with `setx`, unless your account has it"
	}
	for _, name := range cfg.Variables() {
		if spec.Env[name] == "" && os.Getenv(name) != "" {
			notes = append(notes, fmt.Sprintf("the config uses %[1]s, which the service does not get from your shell; "+fix, name))
		}
	}
	return notes
}

func uninstallService(ctx context.Context, cmd *cli.Command, in invocation) error {
	s, err := service.For(runtime.GOOS, in.path, in.store)
	if err != nil {
		return err
	}
	result := struct {
		*service.Service
		Removed bool `json:"removed"`
	}{s, s.Installed()}
	if !result.Removed {
		return report(cmd, result, func() { fmt.Println("no service is installed for", in.path) })
	}
	if err := s.Uninstall(ctx); err != nil {
		return err
	}
	return report(cmd, result, func() { fmt.Println("removed", s.File) })
}
