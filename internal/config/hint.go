package config

import (
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// Flag returns " -config PATH" as a shell takes it, or "" for the default config.
func Flag(path string) string {
	usual, _ := DefaultPath()
	if abs, _ := Locate(path); abs == usual {
		return ""
	}
	switch {
	case madeOf(path, "-./:"):
	case runtime.GOOS == "windows":
		path = `"` + path + `"`
	default:
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return " -config " + path
}

var (
	quotedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`plug( [^`\n]+)?`") })
	// Stored secrets and help are the same for every config.
	needsNoFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^`plug (secret|init -path)| -(h|config)[ `]") })
)

// Hint adds [Flag] to each `plug ...` that text tells its reader to run, since
// without it the command would act on another config.
func Hint(path, text string) string {
	if !strings.Contains(text, "`plug") {
		return text
	}
	return quotedCommand().ReplaceAllStringFunc(text, func(command string) string {
		if needsNoFlag().MatchString(command) {
			return command
		}
		return strings.TrimSuffix(command, "`") + Flag(path) + "`"
	})
}
