package preset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcplug/internal/adapter/builtin"
	"mcplug/internal/config"
	"mcplug/internal/jsonc"
)

// entry works out what the request stands for, and the steps that are left.
func (r Request) entry() (config.Spec, []string, error) {
	if r.Adapter != "" {
		return config.Spec{Adapter: r.Adapter, DSN: r.Settings["dsn"], SSH: r.Settings["ssh"]}, nil, nil
	}
	if len(r.Command) > 0 {
		if len(r.Target) > 0 {
			return config.Spec{}, nil, errors.New("give a command or something else to add, not both; everything after -- is the command")
		}
		return command(r.Command), nil, nil
	}
	if len(r.Target) > 0 && r.Target[0] != "" {
		if p, ok := Find(r.Target[0]); ok && !isPresetDir(r.Name, r.Target[0]) {
			return p.fill(r.Name, r.Target[1:])
		}
		if spec, known, err := located(r.Target[0]); known {
			if len(r.Target) > 1 {
				err = errors.New("a URL or database takes no further argument; put it in quotes if it has a space")
			}
			return spec, nil, err
		}
	}
	if p, ok := Find(r.Name); ok {
		return p.fill(r.Name, r.Target)
	}
	word := r.Name
	if len(r.Target) > 0 {
		word = r.Target[0]
	}
	// The target is not repeated: it may be a connection string.
	return config.Spec{}, nil, fmt.Errorf("nothing to add as %q%s", r.Name, cmp.Or(config.Suggest(word, Names()),
		"; give a URL, a SQLite file, `-- COMMAND`, or one of "+strings.Join(Names(), ", ")))
}

// applySettings writes those of an adapter's settings that a [config.Spec] has no field for.
func (r Request) applySettings(d *config.Draft) error {
	kind, _ := builtin.Find(r.Adapter)
	for _, setting := range kind.Settings {
		text := r.Settings[setting.Key]
		if text == "" || setting.Key == "dsn" || setting.Key == "ssh" {
			continue
		}
		value := jsonc.Quote(text)
		if setting.Number {
			value = []byte(text)
		}
		if err := d.Set(r.Name, value, strings.Split(setting.Key, ".")...); err != nil {
			return err
		}
	}
	return nil
}

// isPresetDir tells `plug add filesystem git`, a directory, from `plug add repo git`.
func isPresetDir(name, target string) bool {
	p, _ := Find(name)
	return p.MaxDirs > 0 && name != target
}

// command pins what is relative to this directory, since a client starts plug in another.
func command(words []string) config.Spec {
	spec := config.Spec{Command: words[0], Args: words[1:]}
	if filepath.Base(spec.Command) != spec.Command && isHere(spec.Command) {
		spec.Command = literalPath(spec.Command)
	}
	if slices.ContainsFunc(spec.Args, func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return isHere(arg) || isHere(value)
	}) {
		spec.Cwd = literalPath(".")
	}
	return spec
}

func isHere(path string) bool {
	_, err := os.Stat(path)
	return err == nil && !filepath.IsAbs(path)
}

func literalPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return config.Literal(path)
}

func (p Preset) fill(name string, dirs []string) (config.Spec, []string, error) {
	spec := p.Entry
	if len(dirs) > p.MaxDirs {
		return spec, nil, fmt.Errorf("too many arguments for the %s preset, which takes %d; put -- before a command of your own", p.Name, p.MaxDirs)
	}
	var steps []string
	if p.MaxDirs > 0 && len(dirs) == 0 {
		here, err := os.Getwd()
		if home, _ := os.UserHomeDir(); err != nil || here == home || here == filepath.Dir(here) {
			return spec, nil, fmt.Errorf("name the directory to serve, as in `plug add %s ~/project`; this one holds all your files", p.Name)
		}
		dirs, steps = []string{here}, []string{"it serves " + here}
	}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return spec, nil, fmt.Errorf("%s is not a directory; name one that exists", dir)
		}
		spec.Args = append(spec.Args, literalPath(dir))
	}
	for _, step := range p.Steps {
		steps = append(steps, strings.ReplaceAll(step, "NAME", name))
	}
	return spec, steps, nil
}

// located makes the entry for a URL or a SQLite file.
func located(target string) (spec config.Spec, known bool, err error) {
	scheme, rest, isURL := strings.Cut(target, "://")
	if !isURL {
		return sqlite(target, slices.Contains([]string{".db", ".db3", ".sqlite", ".sqlite3"}, strings.ToLower(filepath.Ext(target))))
	}
	scheme = strings.ToLower(scheme)
	target = scheme + "://" + rest
	switch scheme {
	case "http", "https":
		spec.URL = target
	case "sqlite", "file":
		return sqlite(rest, true)
	case "ssh":
		spec.Adapter, spec.SSH = "ssh", target
		if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.Contains(rest[:at], ":") {
			err = errors.New("ssh signs in with a key or an agent; take the password out of the URL")
		}
	default:
		spec.DSN = target
		spec.Adapter, err = adapterFor(scheme)
	}
	return spec, true, err
}

func adapterFor(scheme string) (string, error) {
	known := []string{"https"}
	for _, kind := range builtin.Kinds() {
		if slices.Contains(kind.Schemes, scheme) {
			return kind.Name, nil
		}
		known = append(known, kind.Schemes...)
	}
	return "", errors.New("this kind of URL is not known; use one of " + strings.Join(known, ", "))
}

// sqlite knows a database by its first bytes, or else by how it was named.
func sqlite(path string, named bool) (spec config.Spec, known bool, err error) {
	const magic = "SQLite format 3\x00"
	spec = config.Spec{Adapter: "sqlite", DSN: literalPath(path)}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return spec, named, fmt.Errorf("there is no file at %s; name a SQLite database that exists", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return spec, named, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, int64(len(magic))))
	if err == nil && len(head) > 0 && string(head) != magic {
		err = fmt.Errorf("%s is not a SQLite database; put -- before a command", path)
	}
	return spec, named || string(head) == magic, err
}
