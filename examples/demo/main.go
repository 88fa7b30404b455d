// Demo opens the console on two sample databases, while scripted agents query
// them through a real gateway. It writes only in a directory named demo beside
// the plug that it is given, and empties that first.
//
//	demo PLUG [FLAGS OF plug ui]
package main

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	_ "modernc.org/sqlite"

	"mcplug/internal/config"
	"mcplug/internal/secret"
	"mcplug/internal/socket"
	"mcplug/internal/state"
)

//go:embed *.sql mcplug.cfg.json
var sample embed.FS

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("run this with `make demo`")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := demo{os.Args[1], filepath.Join(filepath.Dir(os.Args[1]), "demo")}.run(ctx, os.Args[2:])
	if stop(); err != nil {
		log.Fatal("demo: ", err)
	}
}

type demo struct{ plug, dir string }

func (d demo) path(name string) string { return filepath.Join(d.dir, name) }

// command is a plug on the demo's config and state, which ends with ctx.
func (d demo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.plug, append(args, "-config", d.path(config.FileName))...)
	cmd.Env = append(os.Environ(), state.DirEnv+"="+d.path("state"), secret.KeyringEnv+"=file", "MCPLUG_DIALOG=off")
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 3*time.Second
	return cmd
}

func (d demo) run(parent context.Context, flags []string) error {
	store, err := state.OpenAt(d.path("state"), d.path(config.FileName))
	if err != nil {
		return err
	}
	shared, err := socket.Shared(store, "")
	if err != nil {
		return err
	}
	if socket.Live(shared) {
		return fmt.Errorf("a demo is already running in %s; stop that one first", d.dir)
	}
	if err := d.prepare(); err != nil {
		return err
	}

	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	// The console would start a gateway by itself, but that one would outlive the demo.
	parts.Go(func() {
		out, _ := d.command(ctx, "-transport", "unix").CombinedOutput()
		cancel(fmt.Errorf("the gateway ended:\n%s", out))
	})
	for ctx.Err() == nil && !socket.Live(shared) {
		time.Sleep(10 * time.Millisecond)
	}
	for _, a := range agents() {
		parts.Go(func() { a.work(ctx, d) })
	}
	fmt.Printf("With the console open, try this write in another terminal, and answer it in the page:\n\n"+
		"  MCPLUG_DIALOG=off %s=%s %s call -config %s shop_query '{\"sql\": \"UPDATE products SET stock = 40 WHERE id = 4\"}'\n\n",
		state.DirEnv, d.path("state"), d.plug, d.path(config.FileName))
	ui := d.command(ctx, append([]string{"ui"}, flags...)...)
	ui.Stdout, ui.Stderr = os.Stdout, os.Stderr
	if err = ui.Run(); parent.Err() != nil {
		return nil
	}
	return errors.Join(err, context.Cause(ctx))
}

// prepare makes the directory afresh.
func (d demo) prepare() error {
	if err := os.RemoveAll(d.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	text, _ := sample.ReadFile(config.FileName)
	return errors.Join(os.WriteFile(d.path(config.FileName), text, 0o600), d.makeDatabase("shop"), d.makeDatabase("helpdesk"))
}

func (d demo) makeDatabase(name string) error {
	db, err := sql.Open("sqlite", d.path(name+".db"))
	if err != nil {
		return err
	}
	statements, _ := sample.ReadFile(name + ".sql")
	_, err = db.Exec(string(statements))
	return errors.Join(err, db.Close())
}
