package sqlclass

import "testing"

func TestPostgres(t *testing.T) {
	for sql, want := range map[string]Class{
		"SELECT lower(a) FROM t WHERE note = 'load data; drop';": Read,
		"DELETE FROM t WHERE id = $1":                            Write,
		"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d":  Destructive,
		"SELECT f()": Unknown,
	} {
		if got := Postgres(sql); len(got) != 1 || got[0].Class != want {
			t.Errorf("%s: got %+v, want %v", sql, got, want)
		}
	}
}
