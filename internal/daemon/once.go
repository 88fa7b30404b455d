package daemon

import (
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/supervisor"
)

// Probe starts each server once, whatever its cache says, for a look at it. It opens no listener.
func Probe(cfg *config.Config, opts Options) (*Daemon, error) {
	d, err := prepare(cfg, "", opts)
	if err == nil {
		d.start(supervisor.Options{Probe: true})
	}
	return d, err
}

// ForCall returns a gateway that starts only the servers that a tool could belong to.
func ForCall(cfg *config.Config, tool string, opts Options) (*Daemon, error) {
	d, err := prepare(cfg, "", opts)
	if err != nil {
		return nil, err
	}
	d.info.Command = "call"
	d.start(supervisor.Options{OnDemand: true, Choose: func(cfg *config.Config) []*config.Entry {
		served := cfg.Served(opts.Endpoint)
		// A name that is too long loses its end, and so perhaps some of its prefix.
		stem := tool[:max(strings.LastIndexByte(tool, '_'), 0)]
		owners := slices.DeleteFunc(slices.Clone(served), func(e *config.Entry) bool {
			cut := len(tool) == cfg.Server.MaxToolName && strings.HasPrefix(e.Prefix, stem)
			return e.Prefix != "" && !strings.HasPrefix(tool, e.Prefix+"_") && !cut
		})
		if len(owners) == 0 {
			return served
		}
		return owners
	}})
	d.openControl()
	return d, nil
}
