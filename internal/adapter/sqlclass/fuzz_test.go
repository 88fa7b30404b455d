package sqlclass

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func FuzzPostgres(f *testing.F)  { fuzz(f, "postgres", postgresCases) }
func FuzzMySQL(f *testing.F)     { fuzz(f, "mysql", mysqlCases) }
func FuzzSQLite(f *testing.F)    { fuzz(f, "sqlite", sqliteCases) }
func FuzzSQLServer(f *testing.F) { fuzz(f, "sqlserver", sqlserverCases) }

func (c cases) texts() (list []string) {
	for _, class := range slices.Sorted(maps.Keys(c)) {
		list = append(list, c[class]...)
	}
	return list
}

func fuzz(f *testing.F, dialect string, seeds cases) {
	for _, sql := range slices.Concat(seeds.texts(), everywhere.texts(), lines(f, dialect)) {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) { checkInvariants(t, dialects[dialect], sql) })
}

func checkInvariants(t *testing.T, classify func(string) []Statement, sql string) {
	statements := classify(sql)
	if len(statements) == 0 {
		t.Fatalf("%q: no statements", sql)
	}
	for _, s := range statements {
		if !strings.Contains(sql, s.Text) || (s.Class == Read) != (s.Reason == "") || s.Opaque && s.Class < Destructive {
			t.Fatalf("%q: %+v", sql, s)
		}
		// The scanner and the parser agree on where statements end.
		if s.Class <= Write {
			if alone := classify(s.Text); len(alone) != 1 || alone[0].Class != s.Class {
				t.Fatalf("%q: %+v is, on its own, %+v", sql, s, alone)
			}
		}
	}
}

// Wherever a token of an ordinary read is dropped, or the read is cut short,
// the classifier ends; and wherever something harmful is put in, it is seen.
func TestDamagedReads(t *testing.T) {
	lexicons := map[string]*lexicon{"postgres": &pgLexicon, "mysql": &mysqlLexicon, "sqlite": &sqliteLexicon, "sqlserver": &tsqlLexicon}
	for name, classify := range dialects {
		t.Run(name, func(t *testing.T) {
			harms := []string{" (s.made_up(1)) ", " 1 + made_up(1) + 1 "}
			if name == "sqlserver" {
				harms = append(harms, " DELETE t ", " INTO t ", " NEXT VALUE FOR s ")
			}
			for _, sql := range lines(t, name) {
				for tok := range lexicons[name].tokens(sql) {
					before, after := sql[:tok.pos], sql[tok.end():]
					checkInvariants(t, classify, before)
					checkInvariants(t, classify, before+" "+after)
					for _, harm := range harms {
						for _, damaged := range []string{before + harm + after, before + harm + tok.text + after} {
							if got := worst(classify(damaged)); got.Class == Read {
								t.Errorf("%q passes as a read", damaged)
							}
						}
					}
				}
			}
		})
	}
}
