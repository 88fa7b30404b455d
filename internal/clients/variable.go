package clients

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mcplug/internal/config"
)

var (
	dollarBraces = pattern(`\$\{[^{}]*\}`)
	claudeStyle  = pattern(`\$\{[A-Za-z_]\w*(?::-[^{}]*)?\}`)
	geminiStyle  = pattern(`\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*(?::-[^{}]*)?\}`)
	bareBraces   = pattern(`\{(?:env|file):[^{}]+\}`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// text rewrites a value so that plug expands it as the client would have.
func (t translation) text(value string) string {
	switch t.client.Name {
	case claudeCode:
		return rewrite(value, claudeStyle(), fromEnv)
	case gemini:
		return rewrite(value, geminiStyle(), fromEnv)
	case opencode:
		return rewrite(value, bareBraces(), t.fromOpencode)
	case cursor, vscode, windsurf:
		return rewrite(value, dollarBraces(), t.fromEditor)
	case "":
		return dollarBraces().ReplaceAllStringFunc(value, func(match string) string {
			if strings.HasPrefix(match, "${input:") {
				return t.fromEditor(match)
			}
			return match
		})
	}
	return config.Literal(value) // the client expands nothing
}

// rewrite replaces each of the client's variables, and keeps the rest literal.
func rewrite(value string, variables *regexp.Regexp, replace func(match string) string) string {
	var out strings.Builder
	from := 0
	for _, at := range variables.FindAllStringIndex(value, -1) {
		out.WriteString(config.Literal(value[from:at[0]]) + replace(value[at[0]:at[1]]))
		from = at[1]
	}
	return out.String() + config.Literal(value[from:])
}

// fromEnv uses the form that expands in a command and its arguments too.
func fromEnv(match string) string {
	return "${env:" + strings.TrimSuffix(strings.TrimLeft(match, "${"), "}") + "}"
}

func (t translation) fromOpencode(match string) string {
	path, isFile := strings.CutPrefix(strings.TrimSuffix(match, "}"), "{file:")
	if isFile && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		return "${file:" + filepath.Join(t.dir, path) + "}"
	}
	return "$" + match
}

func (t translation) fromEditor(match string) string {
	source, name, _ := strings.Cut(match[2:len(match)-1], ":")
	switch source {
	case "workspaceFolder", "workspaceRoot":
		if t.project != "" {
			return config.Literal(t.project)
		}
		t.notef("${workspaceFolder} now means the directory in which the client starts plug")
		return "${workspaceFolder}"
	case "workspaceFolderBasename":
		if t.project != "" {
			return config.Literal(filepath.Base(t.project))
		}
	case "input":
		// The vault is shared, and ids such as "api-key" are not unique.
		stored := strings.TrimPrefix(config.Prefix(t.Name)+"-"+config.Prefix(name), "-")
		t.notef("the editor prompted for %s; store it with `plug secret set %s`", name, stored)
		return "${keyring:" + stored + "}"
	case "config", "command":
		t.notef("only the editor knows %s; write its value into the entry, then enable it", match)
		t.Entry.Disabled = true
		return config.Literal(match)
	}
	return match
}
