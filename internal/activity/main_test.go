package activity_test

import (
	"flag"
	"os"
	"testing"

	"go.uber.org/goleak"

	"mcplug/internal/activity"
	"mcplug/internal/cli"
	"mcplug/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Reexec(cli.Main)
	if path := os.Getenv("ACTIVITY_WRITER"); path != "" {
		activity.WriteUntilEOF(path)
		return
	}
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}
