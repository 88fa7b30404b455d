package console

import (
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// fromAnotherUser reports whether Linux says that another user's program made
// the request. The link is an argument of the browser, which every user can read.
func fromAnotherUser(r *http.Request, port string) bool {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	to, _ := strconv.Atoi(port)
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	return heldByAnother(string(v4)+string(v6), int(from.Port()), to, os.Getuid())
}

// heldByAnother looks in a table of proc_net(5) for the socket between two
// ports. Root's is no stranger's, since root runs the forwarders of containers.
func heldByAnother(table string, from, to, uid int) bool {
	for line := range strings.Lines(table) {
		f := strings.Fields(line)
		if len(f) > 7 && strings.HasSuffix(f[1], fmt.Sprintf(":%04X", from)) && strings.HasSuffix(f[2], fmt.Sprintf(":%04X", to)) &&
			f[7] != "0" && f[7] != strconv.Itoa(uid) {
			return true
		}
	}
	return false
}
