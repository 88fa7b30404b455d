// Package bridge connects a client on standard input to the gateway that
// clients share, and starts that gateway if need be.
package bridge
