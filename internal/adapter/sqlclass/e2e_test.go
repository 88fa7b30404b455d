//go:build e2e

package sqlclass

import (
	"database/sql"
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

func TestReadsRunOnSQLite(t *testing.T) {
	runReads(t, open(t, "sqlite", filepath.Join(t.TempDir(), "reads.db")), "sqlite", "PRAGMA query_only = 1")
}

func TestReadsRunOnMariaDB(t *testing.T) {
	runReads(t, openMariaDB(t), "mysql", "SET SESSION TRANSACTION READ ONLY")
}

func TestReadsRunOnPostgres(t *testing.T) {
	db := open(t, "pgx", dbserver.Postgres(t))
	runReads(t, db, "postgres", "SET default_transaction_read_only = on")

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
