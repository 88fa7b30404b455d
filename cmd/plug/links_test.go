package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinksInTheManualResolve(t *testing.T) {
	prose := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Error(err)
		}
		return codeBlock.ReplaceAllString(string(text), "")
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	readme := prose("../../README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md") {
		for _, m := range link.FindAllStringSubmatch(prose(page), -1) {
			target, anchor := page, m[2]
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			named := func(h []string) bool {
				return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(target), -1), named) {
				t.Errorf("%s: %s leads nowhere", page, m[0][1:])
			}
		}
	}
}
