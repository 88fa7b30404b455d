package builtin

import (
	"slices"
	"testing"

	"mcplug/internal/config"
)

func TestConfigKnowsEveryAdapter(t *testing.T) {
	var names []string
	for _, kind := range Kinds() {
		names = append(names, kind.Name)
	}
	if !slices.Equal(names, config.Adapters()) {
		t.Errorf("this binary has %v, and config.Adapters lists %v", names, config.Adapters())
	}
}
