//go:build e2e && unix

// Package dbserver starts real database servers on loopback for one test.
package dbserver

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // to see that the server is up
	"github.com/jackc/pgx/v5/pgconn"
)

// Password is every server's superuser password.
const Password = "e2e-db-secret-7Qx"

// Postgres starts PostgreSQL and returns a superuser's URL for an empty
// database. The URL ends in "?sslmode=disable", but the server offers TLS too;
// see [CAFile].
func Postgres(t testing.TB) string {
	t.Helper()
	s := newServer(t)
	s.run("initdb", "-D", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", s.write("password", []byte(Password)),
		"-E", "UTF8", "--no-locale", "--no-sync")
	dsn := "postgres://postgres:" + Password + "@127.0.0.1:" + s.port + "/postgres?sslmode=disable"
	s.serve(syscall.SIGQUIT, func(ctx context.Context) error {
		conn, err := pgconn.Connect(ctx, dsn)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F", "-c", "timezone=UTC",
		"-c", "ssl=on", "-c", "ssl_cert_file="+s.cert, "-c", "ssl_key_file="+s.key)
	return dsn
}

// MariaDB starts MariaDB and returns a superuser's URL, with no query, for the
// empty database "app". The server offers TLS too; see [CAFile].
func MariaDB(t testing.TB) string {
	t.Helper()
	s := newServer(t)
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir,
		"--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"}
	s.run("mariadb-install-db", append(common, "--skip-test-db")...)
	setup := s.write("init.sql", []byte("CREATE DATABASE app CHARACTER SET utf8mb4;\n"+
		"CREATE USER admin@'%' IDENTIFIED BY '"+Password+"';\nGRANT ALL ON *.* TO admin@'%' WITH GRANT OPTION;\n"))
	db, err := sql.Open("mysql", "admin:"+Password+"@tcp(127.0.0.1:"+s.port+")/app")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s.serve(syscall.SIGKILL, db.PingContext, "mariadbd", append(common, "--bind-address=127.0.0.1", "--port="+s.port,
		"--socket=mariadb.sock", "--skip-name-resolve", "--init-file="+setup, "--ssl-cert="+s.cert, "--ssl-key="+s.key)...)
	return "mysql://admin:" + Password + "@127.0.0.1:" + s.port + "/app"
}

// A server is a directory, a port and a user in which to run a database's programs.
type server struct {
	t                    testing.TB
	dir, port, cert, key string
	// owner is set under root, as whom databases refuse to run.
	owner *syscall.Credential
}

func newServer(t testing.TB) *server {
	// t.TempDir's parent is closed to other users.
	dir, err := os.MkdirTemp("", "mcplug-db-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	s := &server{t: t, dir: dir}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	s.own(dir)
	cert, key := certificate()
	s.cert, s.key = s.write("cert.pem", cert), s.write("key.pem", key)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	must(t, listener.Close())
	return s
}

func (s *server) own(path string) {
	if s.owner != nil {
		must(s.t, os.Chown(path, int(s.owner.Uid), int(s.owner.Gid)))
	}
}

func (s *server) write(name string, data []byte) string {
	path := filepath.Join(s.dir, name)
	must(s.t, os.WriteFile(path, data, 0o600))
	s.own(path)
	return path
}

// command also looks where Debian keeps the servers, which is off a user's PATH.
func (s *server) command(name string, args ...string) *exec.Cmd {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	candidates = append(candidates, "/usr/sbin/"+name, name)
	i := slices.IndexFunc(candidates, func(path string) bool {
		_, err := exec.LookPath(path)
		return err == nil
	})
	if i < 0 {
		s.t.Fatalf("%s is not installed; run `make e2e`", name)
	}
	cmd := exec.Command(candidates[i], args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

func (s *server) run(name string, args ...string) {
	if out, err := s.command(name, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// serve starts the server, waits until ping succeeds, and sends stop when the test ends.
func (s *server) serve(stop os.Signal, ping func(context.Context) error, name string, args ...string) {
	var output bytes.Buffer
	cmd := s.command(name, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	must(s.t, cmd.Start())
	alive, exited := context.WithCancelCause(context.Background())
	go func() { exited(errors.Join(errors.New("it exited"), cmd.Wait())) }()
	halt := func() {
		_ = cmd.Process.Signal(stop)
		<-alive.Done()
	}
	s.t.Cleanup(halt)

	ctx, cancel := context.WithTimeout(alive, 2*time.Minute)
	defer cancel()
	for ping(ctx) != nil {
		if cause := context.Cause(ctx); cause != nil {
			halt()
			s.t.Fatalf("%s did not start: %v\n%s", name, cause, &output)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
