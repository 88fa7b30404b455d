//go:build e2e && unix

package shell

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// TestShellsAgree builds texts around a command that leaves a file, from the
// pieces on which parsers differ, and runs those that pass as reads.
func TestShellsAgree(t *testing.T) {
	pieces := []string{
		"touch c", "touch c", "$(touch c)", "`touch c`", ">c", "echo ", " ", " ", "\n", ";", "|", "&&", "&>/dev/null ", "'", "'", `"`, `"`, `\`, `\`,
		"\\\n", "#", " #", "$", "$'", `$"`, "$(", "$(echo ", "(", ")", "`", "${x", "${x:-", "${x#", "{", "}", "[", "]", "$((", "))", "<(", "<<<",
		"x=", "$x", "!", "*", "~", "=", "a", "1", "[[ ", " ]]", "case a in ", "a)", ";; esac", "\t", "\u00a0",
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for ran := 0; ran < 2000; {
		text := "echo "
		for range 2 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		if !strings.Contains(text, "touch c") && !strings.Contains(text, ">c") || refusal(text) != "" {
			continue
		}
		ran++
		shells := []string{"bash"}
		if Portable(text) {
			shells = append(shells, "sh")
		}
		for _, shell := range shells {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			cmd := exec.CommandContext(ctx, shell, "-c", text)
			cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir}
			_, _ = cmd.Output() // only what it leaves behind matters
			cancel()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("%q passes as a read, and %s makes %q", text, shell, left[0].Name())
				dir = t.TempDir()
			}
		}
	}
}
