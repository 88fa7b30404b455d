// Package printable makes a peer's text safe to show to a person.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out, as Go escapes, every character that could move a terminal's
// cursor, reorder text or hide it. Line feeds and tabs stay.
func Text(s string) string { return escape(s, "\n\t") }

// Line is [Text] for one line: line feeds and tabs are spelled out too.
func Line(s string) string { return escape(s, "") }

func escape(s, keep string) string {
	var b strings.Builder
	for _, r := range s {
		invisible := unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if unicode.IsPrint(r) && !invisible || strings.ContainsRune(keep, r) {
			b.WriteRune(r)
		} else {
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return b.String()
}
