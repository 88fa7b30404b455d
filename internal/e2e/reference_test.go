//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcplug/internal/e2e"
	"mcplug/internal/mcptest"
)

// A step is a method of the TypeScript client, its parameters, and text that
// its outcome must hold, so that two equal failures do not pass. In names, @
// stands for the server's prefix.
type step struct{ method, params, want string }

func call(tool, arguments, want string) step {
	return step{"callTool", `{"name":"@` + tool + `","arguments":` + arguments + `}`, want}
}

// drive returns the outcome of each step, with the prefix taken off names.
func drive(t *testing.T, job object, env []string, prefix string, steps []step) []string {
	t.Helper()
	var list []json.RawMessage
	for _, s := range steps {
		list = append(list, json.RawMessage(`["`+s.method+`",`+strings.ReplaceAll(s.params, `"@`, `"`+prefix)+`]`))
	}
	job["steps"] = list
	text, err := json.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*mcptest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", e2e.Script(t, "testdata/client.mjs"), string(text))
	var stderr strings.Builder
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &stderr, mcptest.Patience
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("the client failed: %v\n%s", err, &stderr)
	}
	clock := regexp.MustCompile(`\d+:\d\d:\d\d(.[AP]M)?`)
	outcomes := strings.ReplaceAll(clock.ReplaceAllString(string(out), "TIME"), `"name":"`+prefix, `"name":"`)
	lines := strings.Split(strings.TrimSpace(outcomes), "\n")
	if len(lines) != len(steps) {
		t.Fatalf("%d outcomes of %d steps:\n%s", len(lines), len(steps), out)
	}
	return lines
}

// compare runs steps directly and through plug. Only plug's client has a root,
// since the server must not learn of it.
func compare(t *testing.T, command []string, steps []step) {
	direct := drive(t, object{"command": command}, nil, "", steps)
	for i, s := range steps {
		if !strings.Contains(direct[i], s.want) {
			t.Fatalf("over a direct connection, %s %s lacks %q: %.2000s", s.method, s.params, s.want, direct[i])
		}
		// Tasks are not relayed, so a tool that requires them is hidden.
		if hidden := gjson.Get(direct[i], `outcome.tools.#(execution.taskSupport=="required")`); hidden.Exists() {
			direct[i] = strings.Replace(direct[i], ","+hidden.Raw, "", 1)
		}
	}
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			home := mcptest.NewHome(t, object{"mcpServers": object{"ref": object{"command": command[0], "args": command[1:]}}})
			job := object{"command": home.Command().Args, "root": t.TempDir()}
			if transport == "http" {
				home.RunHTTP()
				job["url"] = home.URL
			}
			for i, got := range drive(t, job, home.Env, "ref_", steps) {
				if got != direct[i] {
					same := 0
					for same < min(len(got), len(direct[i])) && got[same] == direct[i][same] {
						same++
					}
					same = max(same-100, 0)
					t.Errorf("%s %s, from byte %d:\n  plug: %.500s\ndirect: %.500s", steps[i].method, steps[i].params, same, got[same:], direct[i][same:])
				}
			}
		})
	}
}

func TestEverythingServerEqualsADirectConnection(t *testing.T) {
	t.Parallel()
	compare(t, []string{"mcp-server-everything", "stdio"}, []step{
		{"ping", `{}`, `"outcome":{}`},
		{"listTools", `{}`, "trigger-sampling-request"},
		{"listPrompts", `{}`, "args-prompt"},
		{"listResources", `{}`, "architecture.md"},
		{"listResourceTemplates", `{}`, "{resourceId}"},
		call("echo", `{"message":"<héllo> \u2028 😀"}`, "😀"),
		call("get-sum", `{"a":0.1,"b":0.2}`, "0.30000000000000004"),
		call("get-sum", `{"a":"one"}`, `"isError":true`),
		call("get-tiny-image", `{}`, "image/png"),
		call("get-annotated-message", `{"messageType":"error","includeImage":true}`, "audience"),
		call("get-structured-content", `{"location":"Chicago"}`, "structuredContent"),
		call("get-resource-links", `{"count":3}`, "resource_link"),
		call("get-resource-reference", `{"resourceType":"Text","resourceId":2}`, "Resource 2"),
		call("trigger-long-running-operation", `{"duration":0.3,"steps":3}`, `"progress":3`),
		call("trigger-sampling-request", `{"prompt":"Hi"}`, "Sampled."),
		call("trigger-elicitation-request", `{}`, "Ada"),
		call("gzip-file-as-resource", `{"name":"a.gz","data":"data:text/plain,hello"}`, "demo://resource/session/a.gz"),
		{"readResource", `{"uri":"demo://resource/session/a.gz"}`, "blob"},
		{"readResource", `{"uri":"demo://resource/static/document/architecture.md"}`, "Architecture"},
		{"readResource", `{"uri":"demo://resource/dynamic/text/7"}`, "Resource 7"},
		{"readResource", `{"uri":"demo://absent"}`, "failure"},
		{"subscribeResource", `{"uri":"demo://resource/dynamic/text/7"}`, `"outcome":{}`},
		{"unsubscribeResource", `{"uri":"demo://resource/dynamic/text/7"}`, `"outcome":{}`},
		{"getPrompt", `{"name":"@args-prompt","arguments":{"city":"Oslo"}}`, "Oslo"},
		{"getPrompt", `{"name":"@args-prompt","arguments":{}}`, "failure"},
		{"complete", `{"ref":{"type":"ref/prompt","name":"@completable-prompt"},"argument":{"name":"department","value":"E"}}`, "Engineering"},
		{"complete", `{"ref":{"type":"ref/resource","uri":"demo://resource/dynamic/text/{resourceId}"},"argument":{"name":"resourceId","value":"4"}}`, `["4"]`},
		{"setLoggingLevel", `"error"`, `"outcome":{}`},
	})
}

func TestFilesystemServerEqualsADirectConnection(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{"large.txt": strings.Repeat("a line of text\r\n", 1<<17), "image.png": "\x89PNG\x00\xff", "latin1.txt": "caf\xe9"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	at := func(name, more string) string {
		return `{"path":` + mcptest.Quote(filepath.Join(dir, name)) + more + `}`
	}
	command := []string{"mcp-server-filesystem", dir}
	allowed := call("list_allowed_directories", `{}`, dir)
	compare(t, command, []step{
		{"listTools", `{}`, "read_text_file"},
		call("create_directory", at("new ü", ""), "Successfully"),
		call("write_file", at("new ü/note.txt", `,"content":"one\ntwo 😀\n"`), "Successfully"),
		call("edit_file", at("new ü/note.txt", `,"edits":[{"oldText":"one","newText":"uno"}]`), "+uno"),
		call("read_text_file", at("new ü/note.txt", ""), `uno\ntwo 😀`),
		call("read_text_file", at("large.txt", ""), "a line of text"),
		call("read_text_file", at("latin1.txt", ""), "caf"),
		call("read_media_file", at("image.png", ""), "image/png"),
		call("directory_tree", at("", ""), "note.txt"),
		call("search_files", at("", `,"pattern":"**/*.txt"`), "note.txt"),
		call("read_text_file", at("absent", ""), "ENOENT"),
		call("list_directory", `{"path":`+mcptest.Quote(outside)+`}`, "Access denied"),
		allowed,
	})

	// The control: over a direct connection, a client's root does replace the directory.
	if got := drive(t, object{"command": command, "root": outside, "until": outside}, nil, "", []step{allowed}); strings.Contains(got[0], dir) {
		t.Errorf("the server no longer obeys roots, so this test shows nothing about them: %s", got[0])
	}
}
