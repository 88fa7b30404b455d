// Package soak holds the tests that run plug under a memory cap: a long run of
// calls among faults, and each limit at its edge. `make soak` runs them.
package soak
