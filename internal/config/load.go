package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"mcplug/internal/jsonc"
	"mcplug/internal/textfile"
)

// FileName is the usual name of a config file.
const FileName = "mcplug.cfg.json"

// maxFileMiB bounds the config and each file that it names.
const maxFileMiB = 8

// DefaultPath returns where the config is when no flag says otherwise.
func DefaultPath() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find the config directory: %w; name a file with -config", err)
	}
	return filepath.Join(dir, "mcplug", FileName), nil
}

// Locate returns path made absolute, or the default path if it is empty.
func Locate(path string) (string, error) {
	if path == "" {
		return DefaultPath()
	}
	// A client starts plug with no shell to expand the tilde.
	return filepath.Abs(expandHome(path))
}

// Load reads the config at path. An empty path means the default one, which
// may be missing. A file that cannot be used gives [Problems].
func Load(path string) (*Config, error) {
	abs, err := Locate(path)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Read(abs, maxFileMiB)
	if errors.Is(err, fs.ErrNotExist) {
		// A gateway that another plug starts is told the default path by name.
		if usual, _ := DefaultPath(); abs == usual {
			return &Config{Path: abs, Embedded: true, Server: defaultServer()}, nil
		}
		return nil, fmt.Errorf("config %s: %w; check the path, or run `plug init -path %[1]s`", abs, fs.ErrNotExist)
	} else if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	c, err := Parse(abs, data)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(abs); err == nil && runtime.GOOS != "windows" && info.Mode()&0o004 != 0 && c.HoldsSecrets() {
		c.Warnings = append(c.Warnings, Problem{File: abs, Message: "holds secrets and every user can read it; run `chmod 600` on it"})
	}
	return c, nil
}

// Parse validates the bytes of the file at path, which it does not read.
func Parse(path string, data []byte) (*Config, error) {
	path, err := Locate(path)
	if err != nil {
		return nil, err
	}
	doc, err := parseDoc(path, textfile.Decode(data))
	if err != nil {
		return nil, err
	}
	p := &parser{doc: doc, config: &Config{Path: path, Revision: textfile.Revision(data), Server: defaultServer()}}
	p.file(value{Node: doc.Root})
	if len(p.problems) > 0 {
		slices.SortStableFunc(p.problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
		return nil, p.problems
	}
	p.config.Warnings = p.warnings
	return p.config, nil
}

func parseDoc(path string, text []byte) (*jsonc.Doc, error) {
	doc, err := jsonc.Parse(text)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return nil, Problems{{File: path, Line: syntax.Line, Column: syntax.Column, Message: syntax.Message}}
	}
	return doc, err
}

// Dir is the directory from which the file's relative paths start.
func (c *Config) Dir() string { return filepath.Dir(c.Path) }

// Entry returns the entry with that name, enabled or not, or nil.
func (c *Config) Entry(name string) *Entry {
	if i := slices.IndexFunc(c.Entries, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return c.Entries[i]
	}
	return nil
}

// Endpoint returns the member of endpoints with that name, or nil.
func (c *Config) Endpoint(name string) *Endpoint {
	if i := slices.IndexFunc(c.Endpoints, func(e *Endpoint) bool { return e.Name == name }); i >= 0 {
		return c.Endpoints[i]
	}
	return nil
}

// Enabled returns the entries that are not disabled.
func (c *Config) Enabled() []*Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries), func(e *Entry) bool { return e.Disabled })
}

// Served returns the enabled entries of an endpoint or a server, or all of them for "".
func (c *Config) Served(name string) []*Entry {
	var only []string
	if endpoint := c.Endpoint(name); endpoint != nil {
		only = endpoint.Servers
	} else if name != "" {
		only = []string{name}
	}
	return slices.DeleteFunc(c.Enabled(), func(e *Entry) bool { return only != nil && !slices.Contains(only, e.Name) })
}
