package config

import (
	"fmt"
	"strings"

	"mcplug/internal/printable"
)

// String returns the problem as FILE:LINE:COLUMN: KEY: MESSAGE.
func (p Problem) String() string {
	where := p.File
	if p.Line > 0 {
		where += fmt.Sprintf(":%d:%d", p.Line, p.Column)
	}
	if p.Key != "" {
		where += ": " + p.Key
	}
	return printable.Line(where) + ": " + printable.Text(p.Message)
}

// Problems is the error of a file that cannot be used: all that is wrong with
// it, in the file's order.
type Problems []Problem

func (ps Problems) Error() string {
	if len(ps) == 1 {
		return ps[0].String()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "the config has %d problems:", len(ps))
	for _, p := range ps {
		b.WriteString("\n  " + p.String())
	}
	return b.String()
}
