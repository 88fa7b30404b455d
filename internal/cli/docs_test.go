package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"
)

// TestCommandReferenceIsComplete holds each command's row to its flags, in both directions.
func TestCommandReferenceIsComplete(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(plug(?: [a-z]+)*)(.*)").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = []string{}
		for _, flag := range regexp.MustCompile("`-([a-z][a-z-]*)").FindAllStringSubmatch(row[2], -1) {
			documented[row[1]] = append(documented[row[1]], flag[1])
		}
	}
	delete(documented, "plug completion") // the library adds it as it runs

	var check func(name string, cmd *cli.Command)
	check = func(name string, cmd *cli.Command) {
		if !strings.Contains(cmd.Description, "Example:") {
			t.Errorf("%s -h has no example", name)
		}
		var flags []string
		for _, flag := range cmd.VisibleFlags() {
			flags = append(flags, flag.Names()[0])
		}
		listed, ok := documented[name]
		slices.Sort(flags)
		slices.Sort(listed)
		isGroup := len(cmd.Commands) > 0 && len(flags) == 0
		if !isGroup && (!ok || !slices.Equal(flags, listed)) {
			t.Errorf("%s has the flags %v, and its row has %v", name, flags, listed)
		}
		delete(documented, name)
		for _, sub := range cmd.VisibleCommands() {
			check(name+" "+sub.Name, sub)
		}
	}
	check("plug", newRoot())
	for name := range documented {
		t.Errorf("%s is documented and does not exist", name)
	}
}
