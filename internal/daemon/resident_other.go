//go:build !linux

package daemon

func releaseInitPages() {}
