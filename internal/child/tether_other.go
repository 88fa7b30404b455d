//go:build unix && !linux

package child

func tether(int) (release func()) { return func() {} }
