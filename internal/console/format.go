package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"mcplug/internal/config"
	"mcplug/internal/policy"
	"mcplug/internal/printable"
)

// maxShown is how much of one text a page holds, in bytes.
const maxShown = 256 << 10

func formats() template.FuncMap {
	return template.FuncMap{
		"line": printable.Line, "text": shown, "exact": printable.Text, "summary": summary, "prose": prose, "json": indented,
		"number": number[int], "number64": number[int64], "count": count, "took": took, "ago": ago, "clock": clock,
		"percent": percent, "home": homeRelative, "initial": initial, "diff": diffLines,
		"lower": strings.ToLower, "base": filepath.Base, "patience": policy.Patience.Seconds,
		"everyServer": func(e *config.Endpoint) bool { return e.Servers == nil },
		"link":        func(path string, pairs ...string) string { return link(path, url.Values{}, pairs...) },
		"list":        func(words ...string) []string { return words },
	}
}

// shown is a peer's text with its hidden characters spelled out, and cut if it is very long.
func shown(text string) string {
	rest := ""
	if len(text) > maxShown {
		text, rest = strings.ToValidUTF8(text[:maxShown], ""), fmt.Sprintf("\n… and %s more bytes", number(len(text)-maxShown))
	}
	return printable.Text(strings.ReplaceAll(text, "\r\n", "\n")) + rest
}

// summary is the start of a text's first line.
func summary(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return printable.Line(fmt.Sprintf("%.300s", strings.TrimSpace(line)))
}

// prose sets what a message has between backticks as code.
func prose(text string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(shown(text)), "`")
	for i := 1; i < len(parts)-1; i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

// indented lays JSON out without changing a number or a key's place. Any other text stays as it is.
func indented(text string) string {
	var b bytes.Buffer
	if len(text) > maxShown || depth(text) > maxDepth || json.Indent(&b, []byte(text), "", "  ") != nil {
		return text
	}
	return b.String()
}

// maxDepth is that of the deepest JSON that is laid out, since indents grow with its square.
const maxDepth = 64

// depth is how far brackets nest, those in strings too.
func depth(text string) (deepest int) {
	open := 0
	for _, c := range []byte(text) {
		switch c {
		case '{', '[':
			open++
			deepest = max(deepest, open)
		case '}', ']':
			open = max(open-1, 0)
		}
	}
	return deepest
}

func number[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return number(n) + " " + thing
}

func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	if part > 0 && share < 10 {
		return fmt.Sprintf("%.1f%%", max(share, 0.1))
	}
	return fmt.Sprintf("%.0f%%", share)
}

func took(ms float64) string {
	switch {
	case ms < 0.1:
		return "<0.1 ms"
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < 10*time.Second:
		return "just now"
	case age < time.Minute:
		return fmt.Sprintf("%d s ago", age/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}

// clock is a time of day, with its date unless that is today's.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

func homeRelative(path string) string {
	home, _ := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, home+string(filepath.Separator)); ok && home != "" {
		return filepath.Join("~", rest)
	}
	return path
}

func initial(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	return printable.Line(strings.ToUpper(string(first)))
}

// A diffLine has a Kind of "add", "del" or "".
type diffLine struct{ Kind, Text string }

// diffLines leaves out the lines that name the file.
func diffLines(diff string) (lines []diffLine) {
	if strings.HasPrefix(diff, "diff ") {
		diff = diff[strings.Index(diff, "\n@@")+1:]
	}
	kinds := map[byte]string{'+': "add", '-': "del"}
	for line := range strings.Lines(printable.Text(diff)) {
		lines = append(lines, diffLine{kinds[line[0]], line})
	}
	return lines
}
