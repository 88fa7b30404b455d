package pin

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"

	"mcplug/internal/printable"
)

// maxIndent is the deepest definition that is shown indented, which takes
// room by the square of the depth.
const maxIndent = 64

// A Kind is how a tool differs from the trusted list.
type Kind string

// The kinds. A pinned server's added and changed tools are withheld.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"
)

// A Change is one tool that is not as it was trusted.
type Change struct {
	// Tool is the server's own name for it, which is a peer's text.
	Tool string `json:"tool"`
	Kind Kind   `json:"kind"`
	// Diff is set by [Pins.Review]: lines that start with "-", "+", " " or "@@",
	// with hidden characters spelled out.
	Diff string `json:"diff,omitempty"`
}

func compare(trusted, seen map[string]string) []Change {
	var changes []Change
	for name, definition := range seen {
		if old, ok := trusted[name]; !ok {
			changes = append(changes, Change{Tool: name, Kind: Added})
		} else if old != definition {
			changes = append(changes, Change{Tool: name, Kind: Changed})
		}
	}
	for name := range trusted {
		if _, ok := seen[name]; !ok {
			changes = append(changes, Change{Tool: name, Kind: Removed})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Tool, b.Tool) })
	return changes
}

// normalize takes key order, white space and escapes out of a definition.
func normalize(definition []byte) string {
	normal, err := jsontext.AppendFormat(nil, definition, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	if err != nil {
		// With repeated keys or broken text, clients differ on what a definition
		// says, and order can decide it. Every byte counts.
		normal, _ = json.Marshal(strconv.Quote(string(definition)))
	}
	return string(normal)
}

func diffDefinitions(before, after string) string {
	const headerLines = 3
	lines := strings.SplitN(string(diff.Diff("", indent(before), "", indent(after))), "\n", headerLines+1)
	return printable.Text(lines[len(lines)-1])
}

func indent(definition string) []byte {
	if definition == "" {
		return nil
	}
	text := jsontext.Value(definition)
	if !nestsOver(definition, maxIndent) {
		_ = text.Indent(jsontext.WithIndent("  ")) // what cannot be indented is shown as it is
	}
	return append(text, '\n')
}

func nestsOver(text string, depth int) bool {
	dec := jsontext.NewDecoder(strings.NewReader(text))
	for dec.StackDepth() <= depth {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
