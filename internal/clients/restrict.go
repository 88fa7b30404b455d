package clients

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/config"
	"mcplug/internal/glob"
	"mcplug/internal/jsonc"
)

// restrict applies the limits that a client keeps outside its servers' entries.
func (r *reader) restrict(servers []*Server) (err error) {
	var apply func(*Server)
	switch r.client.Name {
	case claudeCode:
		apply, err = r.claudeLimits()
	case bouncer:
		apply, err = r.bouncerLimits()
	case gemini:
		apply = r.geminiLimits
	case opencode:
		apply = r.opencodeLimits
	default:
		return nil
	}
	if err != nil {
		return err
	}
	for _, s := range servers {
		apply(s)
	}
	return nil
}

func (s *Server) exclude(pattern string) {
	if !slices.Contains(s.Entry.ExcludeTools, pattern) {
		s.Entry.ExcludeTools = append(s.Entry.ExcludeTools, pattern)
	}
}

// excludeFull takes a pattern over a client's full tool names, in which this
// server's tools start with prefix.
func (s *Server) excludeFull(pattern, prefix string) {
	if tool, ok := strings.CutPrefix(pattern, prefix); ok && tool != "" {
		s.exclude(tool)
		return
	}
	// A star may cover the end of the prefix, as in "git*" or "*_delete".
	head, tail, starred := strings.Cut(pattern, "*")
	if starred && strings.HasPrefix(prefix, head) {
		s.exclude("*" + tail)
		for i := range prefix {
			if rest, ok := strings.CutPrefix(tail, prefix[i:]); ok && rest != "" && i >= len(head) {
				s.exclude(rest)
			}
		}
	}
}

func (r *reader) bouncerLimits() (func(*Server), error) {
	tools, err := readSettings(filepath.Join(r.dir, "tools_state.json"))
	return func(s *Server) {
		for _, tool := range tools.Get(s.Name).Members() {
			if tool.False() && tool.Key != "" {
				s.exclude(config.ToolPattern(tool.Key))
			}
		}
	}, err
}

func (r *reader) geminiLimits(s *Server) {
	for _, allowed := range [][]string{texts(r.root.Get("mcp", "allowed")), texts(r.root.Get("allowMCPServers"))} {
		s.Entry.Disabled = s.Entry.Disabled || len(allowed) > 0 && !slices.Contains(allowed, s.Name)
	}
	excluded := slices.Concat(texts(r.root.Get("mcp", "excluded")), texts(r.root.Get("excludeMCPServers")))
	s.Entry.Disabled = s.Entry.Disabled || slices.Contains(excluded, s.Name)
}

// opencodeLimits reads "tools" and "permission", whose keys are patterns over SERVER_TOOL.
func (r *reader) opencodeLimits(s *Server) {
	for _, rule := range slices.Concat(r.root.Get("tools").Members(), r.root.Get("permission").Members()) {
		if rule.False() || rule.Scalar() == "deny" {
			s.excludeFull(rule.Key, s.Name+"_")
		}
	}
	if slices.ContainsFunc(s.Entry.ExcludeTools, func(p string) bool { return strings.Contains(p, "*") }) {
		s.notef("opencode's wildcard denials became excludeTools, without their exceptions")
	}
}

// claudeLimits reads the switches and the denied mcp__SERVER__TOOL rules in Claude Code's settings.
func (r *reader) claudeLimits() (func(*Server), error) {
	home, _ := os.UserHomeDir()
	paths := []string{filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")}
	if r.project != "" {
		paths = append(paths, filepath.Join(r.project, ".claude", "settings.json"), filepath.Join(r.project, ".claude", "settings.local.json"))
	}
	project, err := r.claudeProject()
	if err != nil {
		return nil, err
	}
	files := []*jsonc.Node{project}
	for _, path := range paths {
		settings, err := readSettings(path)
		if err != nil {
			return nil, err
		}
		files = append(files, settings)
	}
	var off, denied, asked []string
	for _, f := range files {
		off = slices.Concat(off, texts(f.Get("disabledMcpServers")), texts(f.Get("disabledMcpjsonServers")))
		denied = append(denied, texts(f.Get("permissions", "deny"))...)
		asked = append(asked, texts(f.Get("permissions", "ask"))...)
	}
	return func(s *Server) {
		whole := "mcp__" + notInToolName().ReplaceAllString(s.Name, "_")
		s.Entry.Disabled = s.Entry.Disabled || slices.Contains(off, s.Name) || slices.Contains(denied, whole)
		for _, rule := range denied {
			if _, err := glob.Parse(rule); err == nil && strings.HasPrefix(rule, "mcp__") {
				s.excludeFull(rule, whole+"__")
			}
		}
		if slices.ContainsFunc(asked, func(rule string) bool { return strings.HasPrefix(rule+"__", whole+"__") }) {
			s.notef(`Claude Code's "ask" rules name this server's tools, whose names change behind plug; write them again for mcp__plug__%s_...`, config.Prefix(s.Name))
		}
	}, nil
}

var notInToolName = pattern(`[^A-Za-z0-9_-]`)
