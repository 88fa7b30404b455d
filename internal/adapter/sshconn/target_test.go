package sshconn

import (
	"strings"
	"testing"
)

func TestTarget(t *testing.T) {
	for text, want := range map[string]string{
		"bastion":                   "-- bastion",
		"me@db.example.com:2222":    "-l me -p 2222 -- db.example.com",
		"ssh://me@db:22/":           "-l me -p 22 -- db",
		"me@corp.example@gw":        "-l me@corp.example -- gw",
		"::1":                       "-- ::1",
		"[fe80::1%eth0]:22":         "-p 22 -- fe80::1%eth0",
		"ssh://[::1]":               "-- ::1",
		"":                          "not a host",
		"-v":                        "not a host",
		"me@-v":                     "not a host",
		"-l@db":                     "not a user",
		"@db":                       "not a user",
		"db -p 22":                  "not a host",
		"db;x":                      "not a host",
		"$(x)@db":                   "not a user",
		"db:":                       "not a port",
		"db:65536":                  "not a port",
		"ssh://db/path":             "not a host",
		"ssh://me:hunter2@db":       "holds a password",
		"ssh://me:hunter2@x@db:bad": "holds a password",
	} {
		parsed, err := parseTarget(text)
		got := strings.Join(parsed.args(), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want && (err == nil || !strings.Contains(got, want)) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSocketRoot(t *testing.T) {
	for _, temp := range []string{"/" + strings.Repeat("x", maxTempDir), "/a%h", "/${A}", "relative"} {
		if got := socketRoot(temp); got != "/tmp" {
			t.Errorf("%q: got %q", temp, got)
		}
	}
}
