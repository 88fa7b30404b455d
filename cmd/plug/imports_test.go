package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages under internal/ that plug is made of, from the top.
// A package may import its own subpackages, and those of a lower line.
var layers = []string{
	"cli",
	"console",
	"bridge doctor service",
	"daemon",
	"control transport tunnel",
	"auth gateway",
	"activity catalog clients metrics pin preset search supervisor",
	"login upstream",
	"adapter",
	"policy",
	"config",
	"secret",
	"seal socket textfile",
	"build child glob jsonc printable state wire",
}

func TestImportsPointDown(t *testing.T) {
	// place returns a package's top directory and its layer, which is -1 for one that has none.
	place := func(path string) (string, int) {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "mcplug/internal/"), "/")
		return top, slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), top) })
	}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "mcplug/internal/cli")
		list.Env = append(list.Environ(), "GOOS="+system)
		out, err := list.Output()
		if err != nil || !strings.Contains(string(out), "\nmcplug/internal/gateway ") {
			t.Fatalf("go list: %v", err)
		}
		for line := range strings.Lines(string(out)) {
			paths := strings.Fields(line)
			if !strings.HasPrefix(paths[0], "mcplug/") {
				continue
			}
			from, height := place(paths[0])
			if height < 0 {
				t.Errorf("on %s, plug includes %s; give it a layer, unless it is only for tests", system, paths[0])
			}
			for _, path := range paths[1:] {
				if to, layer := place(path); path == "testing" || layer >= 0 && layer <= height && to != from {
					t.Errorf("on %s, %s imports %s, which is not below it", system, paths[0], path)
				}
			}
		}
	}
}
