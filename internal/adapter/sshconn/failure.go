package sshconn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcplug/internal/printable"
)

// maxWords is how much of ssh's stderr goes into an error, in bytes.
const maxWords = 800

// words returns, as one line, the end of what ssh meant for a person.
func words(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.Trim(line, "@ \r\n")
		chatter := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
		if line != "" && !slices.ContainsFunc([]string{"debug", "OpenSSH_", "Authenticated to ", "Transferred: ", "Bytes per second: "}, chatter) {
			lines = append(lines, line)
		}
	}
	text := strings.Join(slices.Compact(lines), " ")
	return printable.Line(text[max(0, len(text)-maxWords):])
}

// failure gives ssh's own words and what to do about them.
func (h *Host) failure(said string) error {
	said = strings.TrimSuffix(cmp.Or(said, "the connection was lost"), ".")
	has := func(s string) bool { return strings.Contains(said, s) }
	next := "try again, or see why with `ssh -v %s`"
	switch {
	case has("has changed"):
		next = "find out why the host's key changed before you trust the new one with `ssh %s`"
	case has("Host key verification failed"):
		next = "run `ssh -o StrictHostKeyChecking=ask %s` once, to check the key and add it to known_hosts"
	case has("Permission denied ("):
		next = "plug cannot type a password or passphrase, so add the key with ssh-add until `ssh -o BatchMode=yes %s` works"
	case has("Bad configuration option"):
		next = "plug needs OpenSSH 8.7 or later, and a config with which `ssh %s` works"
	case has("open failed"), has("forwarding"):
		next = "check that the address is reachable from `ssh %s`, and that its sshd has AllowTcpForwarding on"
	}
	return fmt.Errorf("ssh %s: %s; "+next, h.target.host, said, h.target)
}

// gaveUp is the error of a caller whose context ended before ssh was ready.
func (h *Host) gaveUp(ctx context.Context, said string) error {
	return fmt.Errorf("%w (%w)", h.failure(cmp.Or(said, "no answer yet")), ctx.Err())
}
