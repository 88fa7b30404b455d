package console

import (
	"slices"
	"strings"

	"mcplug/internal/control"
)

// maxListed is how many tools a page lists. A search reaches the rest.
const maxListed = 250

// A tool is one of a server's.
type tool struct {
	control.Tool
	Server string
}

// A toolList is the first of the tools that match a search.
type toolList struct {
	Found []tool
	// More counts the matches that were left out.
	More int
}

// findTools returns the tools that have every word of the query, those that have them in their name first.
func findTools(listing control.Listing, query string, hiddenToo bool) toolList {
	words := strings.Fields(strings.ToLower(query))
	matches := func(text string) bool {
		text = strings.ToLower(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var named, described []tool
	for _, s := range listing.Servers {
		for _, t := range s.Tools {
			switch names := s.Name + " " + t.Name + " " + t.Own; {
			case t.Hidden != "" && !hiddenToo:
			case matches(names):
				named = append(named, tool{t, s.Name})
			case matches(names + " " + t.Description):
				described = append(described, tool{t, s.Name})
			}
		}
	}
	found := slices.Concat(named, described)
	return toolList{found[:min(len(found), maxListed)], max(len(found)-maxListed, 0)}
}
