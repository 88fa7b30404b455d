package login

import (
	"context"
	"fmt"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/state"
)

// Begin is [Source.Start] for the entry of a config that has this name.
func Begin(ctx context.Context, cfg *config.Config, store *state.Store, vault *secret.Vault, name string) (*Flow, error) {
	entry := cfg.Entry(name)
	if entry == nil {
		return nil, fmt.Errorf("%s has no server %q; add it with `plug add`", cfg.Path, name)
	} else if entry.Disabled {
		return nil, fmt.Errorf("%s is disabled; run `plug enable %[1]s` first", name)
	}
	resolved, err := cfg.Resolve(entry, vault.Get)
	if err != nil {
		return nil, err
	}
	redactor := new(secret.Redactor)
	redactor.Add(resolved.Secrets...)
	return NewSource(store, vault, redactor, name, resolved.Launch).Start(ctx)
}
