package activity_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcplug/internal/activity"
	"mcplug/internal/mcptest"
)

func logPath(home *mcptest.Home) string { return filepath.Join(home.Dir, "state", activity.FileName) }

func TestLogCommand(t *testing.T) {
	home := mcptest.NewHome(t, nil)
	l := activity.Open(activity.Options{Path: logPath(home), Config: home.ConfigPath})
	defer l.Close()
	other := activity.Open(activity.Options{Path: logPath(home), Config: "other.json"})
	other.Begin(activity.Event{Method: "tools/list"}).End(activity.Outcome{OK: true})
	other.Close()

	follow := home.Run("log", "-f")
	printed := func(n int) {
		mcptest.Eventually(t, "a row is printed", func() bool { return len(follow.Stdout()) == n })
	}
	row := l.Begin(activity.Event{Method: "tools/call", Server: "git", Tool: "git_log", Client: "cur\x1b[2Jsor", Request: []byte(`{"n":3}`)})
	printed(1)
	row.End(activity.Outcome{Error: "no\nrepository"})
	printed(2)
	l.Begin(activity.Event{Method: "ping"}).End(activity.Outcome{OK: true})
	l.Close()
	if status := follow.Stop(); status != 0 || !strings.Contains(follow.Stdout()[0], "running") {
		t.Errorf("status %d after %q", status, follow.Stdout())
	}

	const failed = `^ +2  \S+ \S+  error +\S+s  cur\\x1b\[2Jsor +git +git_log: no\\nrepository\n$`
	for args, want := range map[string]string{
		"":                                 `^ +2 .*\n +3 .* ok .* ping\n$`,
		"-n 1":                             `^ +3 .*\n$`,
		"-server git":                      failed,
		"-tool git_log":                    failed,
		"-client cur\x1b[2Jsor":            failed,
		"-outcome error -since 1h":         failed,
		"-text REPOSITORY":                 failed,
		"-until 1h":                        `^$`,
		"-json -server git":                `^\{"id":2,.*"outcome":"error",.*"request":"\{\\"n\\":3\}"\}\n$`,
		"2":                                `(?s)outcome +error\n.*request +\{"n":3\}\n$`,
		"-outcome interrupted -server git": `^$`,
	} {
		out, err := home.Command(append([]string{"log"}, strings.Fields(args)...)...).Output()
		if err != nil || !regexp.MustCompile(want).Match(out) {
			t.Errorf("plug log %s: %v\n%s", args, err, out)
		}
	}

	if out, _ := home.Command("log", "-tool", "git_git_log").CombinedOutput(); !strings.Contains(string(out), `did you mean "git_log"?`) {
		t.Errorf("a prefixed name gave %s", out)
	}
	if out, err := home.Command("log", "purge").CombinedOutput(); err != nil || string(out) != "Deleted 2 rows.\n" {
		t.Errorf("got %v, %s", err, out)
	}
	all := home.Command()
	all.Args = []string{"plug", "log"}
	if out, err := all.Output(); err != nil || !regexp.MustCompile(`^ +1 .* tools/list\n$`).Match(out) {
		t.Errorf("without -config: %v\n%s", err, out)
	}
}
