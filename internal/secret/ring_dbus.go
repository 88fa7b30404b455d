//go:build !darwin && !windows

package secret

import (
	"errors"

	"github.com/godbus/dbus/v5"
)

// ringPresent reports whether there is a session bus. Left to itself the
// library would launch one, which outlives plug and has no keyring on it.
var ringPresent = func() bool {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// ringAbsent reports whether err says that no keyring is on the bus.
func ringAbsent(err error) bool {
	var reply dbus.Error
	return errors.As(err, &reply) && reply.Name == "org.freedesktop.DBus.Error.ServiceUnknown"
}
