package login_test

import (
	"os"
	"testing"

	"mcplug/internal/cli"
	"mcplug/internal/login"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	if os.Getenv("LOGIN_CHILD") != "" {
		login.Child()
		return
	}
	m.Run()
}
