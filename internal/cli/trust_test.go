//go:build linux || darwin

package cli_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcplug/internal/pin"
	"mcplug/internal/state"
)

// TestTrust has a script of its own for `observe FILE`, which stands for a
// gateway that sees that definition of the tool "add", and for its terminal.
func TestTrust(t *testing.T) {
	observe := func(ts *testscript.TestScript, _ bool, args []string) {
		store, err := state.OpenAt(ts.Getenv(state.DirEnv), ts.MkAbs("c.json"))
		ts.Check(err)
		_, err = pin.Open(store).Observe("calc", map[string][]byte{"add": []byte(ts.ReadFile(args[0]))})
		ts.Check(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/trust",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"observe": observe},
		Setup: func(env *testscript.Env) error {
			env.Setenv(state.DirEnv, env.WorkDir+"/state")
			return nil
		},
	})
}
