package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"mcplug/internal/printable"
)

// newLogger returns a logger that passes each text through edit.
func newLogger(w io.Writer, edit func(string) string, level slog.Level, asJSON bool) *slog.Logger {
	if !asJSON {
		return slog.New(&lineHandler{w: w, edit: edit, level: level})
	}
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); a.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
			a.Value = slog.StringValue(edit(textOf(a.Value)))
		}
		return a
	}}))
}

func textOf(value slog.Value) string {
	if lines, ok := value.Any().([]string); ok {
		return strings.Join(lines, "\n")
	}
	return value.String()
}

// A lineHandler writes for people: `15:04:05 files is running (tools: 14)`.
type lineHandler struct {
	w     io.Writer
	edit  func(string) string
	level slog.Level
	attrs []slog.Attr
}

func (h *lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *lineHandler) WithGroup(string) slog.Handler { return h }

func (h *lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Concat(h.attrs, attrs)
	return &with
}

func (h *lineHandler) Handle(_ context.Context, r slog.Record) error {
	show := func(text string) string { return printable.Line(h.edit(text)) }
	line := r.Time.Format(time.TimeOnly) + " "
	if r.Level >= slog.LevelWarn {
		line += "warning: "
	}
	var details []string
	var quoted strings.Builder
	r = r.Clone()
	r.AddAttrs(h.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		switch _, isLines := a.Value.Any().([]string); {
		case a.Key == "server":
			line += "[" + printable.Line(a.Value.String()) + "] "
		case isLines:
			for text := range strings.Lines(h.edit(textOf(a.Value))) {
				quoted.WriteString("\n  | " + printable.Line(strings.TrimSuffix(text, "\n")))
			}
		default:
			details = append(details, a.Key+": "+show(a.Value.String()))
		}
		return true
	})
	if line += show(r.Message); details != nil {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	_, err := fmt.Fprintln(h.w, line+quoted.String())
	return err
}
