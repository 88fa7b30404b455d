package sshconn

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

const targetForms = "write [user@]host[:port], an ssh:// URL or an alias from ~/.ssh/config"

// A target is a host as an entry names it. The user and port are empty where
// ssh's own config decides.
type target struct{ user, host, port string }

func parseTarget(text string) (target, error) {
	var t target
	rest, isURL := strings.CutPrefix(text, "ssh://")
	if isURL {
		rest = strings.TrimSuffix(rest, "/")
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		t.user, rest = rest[:at], rest[at+1:]
		if strings.Contains(t.user, ":") {
			return t, errors.New("the ssh host holds a password, which ssh cannot take from there; remove it and use a key or an agent")
		}
		if !isName(t.user, `@\+`) {
			return t, fmt.Errorf("%q is not a user name for ssh; %s", t.user, targetForms)
		}
	}
	t.host = rest
	if colon := strings.LastIndexByte(rest, ':'); colon > strings.LastIndexByte(rest, ']') && !isIP(rest) {
		t.host, t.port = rest[:colon], rest[colon+1:]
		if port, err := strconv.ParseUint(t.port, 10, 16); err != nil || port == 0 {
			return t, fmt.Errorf("%q is not a port for ssh; %s", t.port, targetForms)
		}
	}
	if inner := strings.TrimSuffix(strings.TrimPrefix(t.host, "["), "]"); isIP(inner) {
		t.host = inner
	} else if !isName(t.host, "+") {
		return t, fmt.Errorf("%q is not a host for ssh; %s", t.host, targetForms)
	}
	return t, nil
}

// isName admits nothing that ssh could take for an option, nor anything that a
// shell would act on when ssh pastes the name into a ProxyCommand.
func isName(s, extra string) bool {
	return s != "" && s[0] != '-' && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-"+extra, r)
	})
}

func isIP(s string) bool {
	ip, err := netip.ParseAddr(s)
	return err == nil && (ip.Zone() == "" || isName(ip.Zone(), ""))
}

// args ends ssh's options and names the host.
func (t target) args() []string {
	var args []string
	if t.user != "" {
		args = append(args, "-l", t.user)
	}
	if t.port != "" {
		args = append(args, "-p", t.port)
	}
	return append(args, "--", t.host)
}

// String is the host as a person would give it to ssh.
func (t target) String() string {
	name := t.host
	if t.user != "" {
		name = t.user + "@" + name
	}
	if t.port != "" {
		name = "-p " + t.port + " " + name
	}
	return name
}
