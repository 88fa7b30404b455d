package daemon

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"mcplug/internal/auth"
	"mcplug/internal/config"
	"mcplug/internal/printable"
)

// announce prints where the gateway can be reached, what that exposes, and what to do next.
func (d *Daemon) announce() {
	info, settings := d.Info(), d.launch.Server
	var names []string
	for _, entry := range d.Supervisor.Set().Entries {
		names = append(names, printable.Line(entry.Name))
	}
	if d.opts.JSONLogs {
		d.logger.Info("listening", "url", info.LocalURL, "public_url", info.PublicURL, "servers", strings.Join(names, ", "))
		return
	}
	var text strings.Builder
	if info.PublicURL != "" {
		fmt.Fprintf(&text, "  Public URL  %s\n  Local URL   %s\n", info.PublicURL, info.LocalURL)
	} else {
		fmt.Fprintf(&text, "  MCP URL     %s\n", info.LocalURL)
	}
	fmt.Fprintf(&text, "  Servers     %s\n  Next        %s\n", cmp.Or(strings.Join(names, ", "), "none"), config.Hint(d.launch.Path, nextStep(settings, info.PublicURL != "")))
	fmt.Printf("\n%s\n", text.String())
}

func nextStep(settings config.Server, public bool) string {
	token := "what `plug token` prints"
	if settings.Auth.TokenEnv != "" {
		token = "the value of " + settings.Auth.TokenEnv
	}
	switch {
	case settings.Auth.Mode == config.AuthOIDC:
		return "give a client the URL; it signs in at " + settings.Auth.Issuer
	case settings.Auth.Mode == config.AuthNone && settings.Public():
		return `give a client the URL. Anyone who can reach it can call every tool, since auth.mode is "none"`
	case public:
		return "add the public URL to ChatGPT or Claude.ai as a connector, and sign in with " + token
	case auth.Open(settings):
		return "give a client the URL, or watch with `plug ui`"
	}
	return "give a client the URL, and as its bearer token " + token
}

// greetTerminal tells a person who ran plug by hand why nothing happens.
func (d *Daemon) greetTerminal() {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		d.logger.Info("waiting for an MCP client on standard input; to look at the servers run `plug ls`, and for a URL `plug -transport http`")
	}
}
