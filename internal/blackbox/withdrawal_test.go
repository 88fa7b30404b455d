package blackbox

import (
	"net/http"
	"strings"
	"testing"

	"mcplug/internal/mcptest"
)

func TestRotationEndsAnOpenStream(t *testing.T) {
	eachEra(t, func(t *testing.T, era mcptest.Era) {
		home := mcptest.NewHome(t, object{
			"server":     object{"auth": object{"mode": "bearer"}},
			"mcpServers": object{"a": mcptest.Serve(t, serverSpec{}).Entry()},
		})
		home.RunHTTP()
		token, _, _ := strings.Cut(command(t, home, 0, "token"), "\n")
		atURL := mcptest.Dial(t, privateURL(t, home, "a"), clientSpec{Era: era})
		withToken := mcptest.Dial(t, home.URL, clientSpec{Era: era, Header: http.Header{"Authorization": {"Bearer " + token}}})
		atURL.Listen()
		withToken.Listen()

		command(t, home, 0, "url", "a", "-rotate")
		mcptest.Eventually(t, "the old URL's stream to end", atURL.Deaf)
		equal(t, "the token's stream has ended", withToken.Deaf(), false)
		command(t, home, 0, "token", "-rotate")
		mcptest.Eventually(t, "the old token's stream to end", withToken.Deaf)
	})
}
