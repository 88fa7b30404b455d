//go:build e2e

package sqlclass

import (
	"database/sql"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"mcplug/internal/e2e/dbserver"
)

func open(t *testing.T, driver, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	return db
}

func openMariaDB(t *testing.T) *sql.DB {
	u, err := url.Parse(dbserver.MariaDB(t))
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	return open(t, "mysql", u.User.Username()+":"+password+"@tcp("+u.Host+")"+u.Path)
}

// firstColumn runs a query to its end.
func firstColumn(t *testing.T, db *sql.DB, query string) (values []string, err error) {
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if rows.Scan(&value) == nil {
			values = append(values, value)
		}
	}
	return values, rows.Err()
}

// runReads shows that the corpus is real SQL, and that the engine too takes it for reads.
func runReads(t *testing.T, db *sql.DB, dialect, readOnly string) {
	for _, statement := range append(lines(t, "schema"), readOnly) {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	if _, err := db.ExecContext(t.Context(), "DELETE FROM events"); err == nil {
		t.Fatal("the session is not read-only")
	}
	for _, read := range reads(t, dialect) {
		if _, err := firstColumn(t, db, read); err != nil {
			t.Errorf("%s\n\t%v", read, err)
		}
	}
}

// sameReading puts a call to a missing function among scraps of quotes and
// comments. Whenever the classifier sees no call, the engine must see none.
func sameReading(t *testing.T, db *sql.DB, dialect, missing string) {
	scraps := []string{
		"'", "'", `"`, "`", "[", "]", `\`, "''", "E'", "N'", "x'", "U&'", "$$", "$a$", "$a(", ")", "@",
		"--", "-- ", "-", "#", "/*", "*/", "/*/", "/*+", "/*T!", "/*m!", "*", "/", "\n", "\r", "\t", "\x01", " ", "1", " 1.e", "é", ",", " AS ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (s string) {
		for range random.IntN(5) {
			s += scraps[random.IntN(len(scraps))]
		}
		return s
	}
	callsIt := func(query string) bool {
		_, err := firstColumn(t, db, query)
		return err != nil && strings.Contains(err.Error(), missing)
	}
	if !callsIt("SELECT 1, made_up()") {
		t.Fatalf("the engine does not say %q", missing)
	}
	for passed := 0; passed < 5000; {
		query := "SELECT " + some() + some() + ", made_up" + []string{"", some()}[random.IntN(2)] + "() " + some()
		if worst(dialects[dialect](query)).Class != Read {
			continue
		}
		passed++
		if callsIt(query) {
			t.Errorf("%q passes as a read, and the engine sees the call", query)
		}
	}
}

func TestReadsRunOnSQLite(t *testing.T) {
	db := open(t, "sqlite", filepath.Join(t.TempDir(), "reads.db"))
	runReads(t, db, "sqlite", "PRAGMA query_only = 1")
	sameReading(t, db, "sqlite", "no such function: made_up")
}

func TestReadsRunOnMariaDB(t *testing.T) {
	db := openMariaDB(t)
	runReads(t, db, "mysql", "SET SESSION TRANSACTION READ ONLY")
	sameReading(t, db, "mysql", "made_up does not exist")
}

func TestReadsRunOnPostgres(t *testing.T) {
	db := open(t, "pgx", dbserver.Postgres(t))
	runReads(t, db, "postgres", "SET default_transaction_read_only = on")
	sameReading(t, db, "postgres", "function made_up() does not exist")

	names := func(t *testing.T, where string) []string {
		list, err := firstColumn(t, db, "SELECT DISTINCT proname FROM pg_proc WHERE "+where)
		if err != nil || len(list) == 0 {
			t.Fatalf("%s: %d functions, %v", where, len(list), err)
		}
		return list
	}
	t.Run("only reviewed volatile functions pass", func(t *testing.T) {
		// The third part of the list holds them; ts_rewrite shows why a name's every form counts.
		reviewed := strings.Fields(strings.Split(pgNames.functions.words, "\n\n")[2] + " random_normal array_sample array_shuffle uuidv4 uuidv7")
		for _, name := range names(t, "provolatile = 'v'") {
			if pgAttribute(name) && !slices.Contains(reviewed, name) {
				t.Errorf("%s is volatile", name)
			}
		}
	})
	t.Run("t.name can call no volatile built-in on a row", func(t *testing.T) {
		onRows := `pronargs > 0 AND pronargs - pronargdefaults <= 1 AND proargtypes[0] = ANY ('{record,anyelement,anynonarray,anycompatible,anycompatiblenonarray,"\"any\""}'::regtype[])`
		volatile := names(t, "provolatile = 'v'")
		for _, name := range names(t, onRows) {
			if slices.Contains(volatile, name) {
				t.Errorf("%s takes a row", name)
			}
		}
	})
	t.Run("the listed functions return rows", func(t *testing.T) {
		for _, name := range names(t, "prorettype <> 'record'::regtype AND proname !~ 'populate_record'") {
			if pgRowFunctions.has(name) {
				t.Errorf("%s can return a plain value", name)
			}
		}
	})
}
