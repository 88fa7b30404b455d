//go:build darwin || windows

package secret

// The keyring is part of these systems.

var ringPresent = func() bool { return true }

func ringAbsent(error) bool { return false }
