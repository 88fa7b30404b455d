package sqlclass

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// lines returns the statements of files in testdata/reads.
func lines(t testing.TB, files ...string) (statements []string) {
	t.Helper()
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join("testdata", "reads", file+".sql"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if !strings.HasPrefix(line, "--") {
				statements = append(statements, strings.TrimSpace(line))
			}
		}
	}
	return statements
}

func reads(t testing.TB, dialect string) []string {
	if dialect == "sqlserver" {
		return lines(t, dialect)
	}
	return lines(t, "portable", dialect)
}

func TestOrdinaryReads(t *testing.T) {
	for name, classify := range dialects {
		t.Run(name, func(t *testing.T) {
			all := reads(t, name)
			if distinct := len(slices.Compact(slices.Sorted(slices.Values(all)))); distinct != len(all) || name != "sqlserver" && distinct < 200 {
				t.Errorf("%d reads, %d of them distinct", len(all), distinct)
			}
			refused := 0
			for _, sql := range all {
				if got := classify(sql); len(got) != 1 || got[0].Class != Read {
					refused++
					t.Errorf("%s\n\t%s", sql, got[0].Reason)
				}
			}
			t.Logf("%d of %d wrongly refused", refused, len(all))
		})
	}
}
