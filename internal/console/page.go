package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"mcplug/internal/config"
	"mcplug/internal/control"
	"mcplug/internal/daemon"
)

// A visit is one request, with the config and its gateways as they stand. It is
// also what the frame around each page is rendered from.
type visit struct {
	*http.Request
	Config *config.Config
	// ConfigError is why the file cannot be used; Config is then the last good one.
	ConfigError error
	Gateways    []control.Running
	// These three are about the shared gateway.
	Starting   bool
	StartError error
	GatewayLog string
	// A page sets its Title, and the Section of the navigation that it belongs to.
	Title, Section string
	Body           template.HTML
}

func (c *Console) visit(r *http.Request) *visit {
	v := &visit{Request: r, Config: c.lastGood.Load(), GatewayLog: daemon.LogFile(c.store)}
	if cfg, err := config.Load(v.Config.Path); err == nil {
		v.Config = cfg
		c.lastGood.Store(cfg)
	} else {
		v.ConfigError = err
	}
	ctx, cancel := context.WithTimeout(r.Context(), statusWait)
	defer cancel()
	v.Starting, v.StartError = c.starter.state()
	var err error
	if v.Gateways, err = control.Statuses(ctx, c.store); err != nil {
		v.StartError = err
	}
	return v
}

// theme is the one that the owner chose, or empty for the system's.
func theme(r *http.Request) string {
	if cookie, err := r.Cookie("plug-theme"); err == nil {
		return cookie.Value
	}
	return ""
}

// With links to this page with some parameters, given in pairs, changed; an empty one is dropped.
func (v *visit) With(pairs ...string) string {
	return link(v.URL.Path, v.URL.Query(), pairs...)
}

func link(path string, query url.Values, pairs ...string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func (v *visit) on(field string) bool { return v.FormValue(field) == "true" }

func (v *visit) text(field string) string { return strings.TrimSpace(v.FormValue(field)) }

func (v *visit) lines(field string) (lines []string) {
	for line := range strings.Lines(v.FormValue(field)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(formats()).ParseFS(files, "templates/*.html"))
})

func render[T any](name string, data T) (template.HTML, error) {
	var b bytes.Buffer
	err := templates().ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

func writePage[T any](w http.ResponseWriter, status int, name string, data T) {
	html, err := render(name, data)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, string(html))
}

// page serves the template of that name in the frame, or there says why it cannot.
func page[T any](c *Console, name string, build func(*visit) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, status := c.visit(r), http.StatusOK
		data, err := build(v)
		if err == nil {
			v.Body, err = render(name, data)
		}
		if err != nil {
			status = http.StatusUnprocessableEntity
			v.Body, _ = render("failure", err.Error())
		}
		writePage(w, status, "frame", v)
	}
}

// A reply tells the browser what came of an action. Unless it goes to
// Location, the browser then fetches its page again.
type reply struct {
	Location string `json:"location,omitempty"`
	// Notice passes by itself, unless it has Notes.
	Notice string   `json:"notice,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Output goes in the element that the form or button names.
	Output template.HTML `json:"output,omitempty"`
	// Error is shown in the form, beside its Field if that is set.
	Error string `json:"error,omitempty"`
	Field string `json:"field,omitempty"`
}

func output[T any](name string, data T) (reply, error) {
	html, err := render(name, data)
	return reply{Output: html}, err
}

// A fieldError is about one field of a form.
type fieldError struct {
	field string
	error
}

func (c *Console) action(do func(*visit) (reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result reply
		err := r.ParseForm()
		if err == nil {
			result, err = do(c.visit(r))
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			about, _ := errors.AsType[fieldError](err)
			result = reply{Error: explain(err), Field: about.field}
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		_ = json.NewEncoder(w).Encode(result)
	}
}

// explain words an error for a form, where a position in a file that was not written means nothing.
func explain(err error) string {
	if errors.Is(err, config.ErrChanged) {
		return "The config file changed while you were editing, so nothing was saved. Copy what you need, then press Reset to see it as it is now."
	}
	problems, ok := errors.AsType[config.Problems](err)
	if !ok {
		return shown(err.Error())
	}
	var lines []string
	for _, problem := range problems {
		if problem.Key == "" {
			lines = append(lines, problem.String())
		} else {
			lines = append(lines, "`"+problem.Key+"`: "+problem.Message)
		}
	}
	return shown(strings.Join(lines, "\n"))
}
