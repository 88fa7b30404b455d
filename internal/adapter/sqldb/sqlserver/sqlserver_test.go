package sqlserver

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/adapter/sqlclass"
	"mcplug/internal/config"
)

type args = map[string]any

func open(t *testing.T, mode config.Mode, answer func(sql string) []byte) (*adaptertest.Client, *standIn) {
	s := newStandIn(t, answer)
	return adaptertest.Open(t, Dialect.Kind(), adapter.Options{DSN: s.dsn, Mode: mode}), s
}

func one(string) []byte { return table(0, 1, bigint(1)) }

// requests returns what the server has heard since it was last asked.
func (s *standIn) requests() (texts []string) {
	for len(s.heard) > 0 {
		texts = append(texts, <-s.heard)
	}
	return texts
}

func (s *standIn) expect(t *testing.T, want ...string) {
	t.Helper()
	if got := s.requests(); !slices.Equal(got, want) {
		t.Errorf("the server heard\n%q, want\n%q", got, want)
	}
}

func expect(t *testing.T, r adaptertest.Result, want string) {
	t.Helper()
	if !strings.Contains(r.Text, want) {
		t.Errorf("got %.500s\nwant %s", r.Text, want)
	}
}

func TestReadIsOneBatchThatIsRolledBack(t *testing.T) {
	c, s := open(t, "", func(string) []byte { return append(table(doneMore, 1, bigint(1)), table(0, 2, nvarchar("é"))...) })
	const sql = "SELECT 1; SELECT N'é' FROM t"
	expect(t, c.Call("query", args{"sql": sql}),
		`{"results":[{"columns":["c"],"rows":[[1]],"rowCount":1},{"columns":["c"],"rows":[["é"],["é"]],"rowCount":2}]}`)
	s.expect(t, guard, sql, rollback)
}

func TestRefusalsNeverReachTheServer(t *testing.T) {
	c, s := open(t, "", one)
	for _, sql := range []string{
		"SELECT 1 DELETE FROM t", "COMMIT; DELETE FROM t", "SELECT * INTO t2 FROM t", "EXEC xp_cmdshell 'dir'", "xp_cmdshell",
		"SELECT * FROM OPENROWSET(BULK 'f', SINGLE_CLOB) x", "SELECT 1 AS [a]]b] DELETE FROM t", "/* /* */ SELECT 1 */ DELETE FROM t",
		"SELECT NEXT VALUE FOR counter", "SELECT 1 FROM",
	} {
		expect(t, c.Call("query", args{"sql": sql}), "refused: ")
	}
	s.expect(t)
}

func TestMisjudgedWriteIsRolledBack(t *testing.T) {
	s := newStandIn(t, func(string) []byte { return done(0) })
	d := Dialect
	d.Classify = func(sql string) []sqlclass.Statement { return []sqlclass.Statement{{Text: sql}} }
	adaptertest.Open(t, d.Kind(), adapter.Options{DSN: s.dsn}).Call("query", args{"sql": `DELETE"t"`})
	s.expect(t, guard, `DELETE"t"`, rollback)
}

func TestValuesAreExact(t *testing.T) {
	// 2024-01-02 is day 738,886, and 03:04:05.1234567 is 110,451,234,567 ticks.
	date, clock := le.AppendUint32(nil, 738886)[:3], le.AppendUint64(nil, 110451234567)[:5]
	c, _ := open(t, "", func(string) []byte {
		return table(0, 1,
			bigint(math.MaxInt64), short([]byte{0x26, 8}), short([]byte{0x68, 1}, 1),
			short([]byte{0x6a, 9, 19, 4}, le.AppendUint64([]byte{0}, 1234567890123456780)...),
			short([]byte{0x6d, 4}, le.AppendUint32(nil, math.Float32bits(0.1))...),
			cell{[]byte{0xa5, 8, 0}, []byte{2, 0, 'h', 'i'}},
			short([]byte{0x24, 16}, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
			short([]byte{0x28}, date...), short([]byte{0x29, 7}, clock...), short([]byte{0x2a, 7}, slices.Concat(clock, date)...),
			short([]byte{0x2b, 7}, le.AppendUint16(slices.Concat(clock, date), 330)...),
		)
	})
	expect(t, c.Call("query", args{"sql": "SELECT * FROM t"}), `[["9223372036854775807",null,true,"-123456789012345.6780",0.1,{"hex":"6869"},`+
		`"04030201-0605-0807-090A-0B0C0D0E0F10","2024-01-02","03:04:05.1234567","2024-01-02T03:04:05.1234567","2024-01-02T08:34:05.1234567+05:30"]]`)
}

func TestCapCancelsTheRest(t *testing.T) {
	c, s := open(t, "", func(string) []byte { return table(0, 5000, bigint(1)) })
	expect(t, c.Call("query", args{"sql": "SELECT * FROM t", "limit": 2}), `"rows":[[1],[1]],"rowCount":2,"truncated"`)
	s.expect(t, guard, "SELECT * FROM t", "attention", rollback)
}

func TestCancelReachesTheServer(t *testing.T) {
	c, s := open(t, "", func(string) []byte { return nil })
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-s.heard; <-s.heard; cancel() }()
	c.CallContext(ctx, "query", args{"sql": "SELECT * FROM t"}, false)
	if got := <-s.heard; got != "attention" {
		t.Errorf("the server heard %q", got)
	}
}

func TestErrorLeavesTheAdapterUsable(t *testing.T) {
	c, _ := open(t, "", func(sql string) []byte {
		if strings.Contains(sql, "typo") {
			return failure("Invalid object name 'typo'.")
		}
		return one(sql)
	})
	expect(t, c.Call("query", args{"sql": "SELECT * FROM typo"}), "Invalid object name")
	expect(t, c.Call("query", args{"sql": "SELECT 1"}), "[[1]]")
}

func TestWrites(t *testing.T) {
	c, s := open(t, config.Write, func(sql string) []byte {
		switch sql {
		case "SELECT ROWCOUNT_BIG()":
			return table(0, 1, bigint(3))
		case "SELECT @@TRANCOUNT":
			return table(0, 1, bigint(0))
		}
		return done(0)
	})
	const sql = "DELETE FROM t WHERE id = 1"
	expect(t, c.Call("query", args{"sql": sql}), `{"rowsAffected":3}`)
	s.expect(t, pin, sql, "SELECT ROWCOUNT_BIG()", "SELECT @@TRANCOUNT")

	expect(t, c.Call("query", args{"sql": sql + "; " + sql}), `{"rowsAffected":3}`)
	heard := slices.DeleteFunc(s.requests(), func(sql string) bool { return sql == "SELECT ROWCOUNT_BIG()" })
	if want := []string{pin, Dialect.Begin, sql + "; " + sql, "COMMIT"}; !slices.Equal(heard, want) {
		t.Errorf("the server heard %q", heard)
	}
}

func TestExplainTurnsExecutionOffFirst(t *testing.T) {
	c, s := open(t, "", func(string) []byte { return table(0, 1, nvarchar("<ShowPlanXML/>")) })
	expect(t, c.Call("explain_query", args{"sql": "DELETE FROM t"}), "ShowPlanXML")
	s.expect(t, guard, showPlan, "DELETE FROM t", showPlanOff, rollback)
}

func TestNamesGoAsParameters(t *testing.T) {
	c, s := open(t, "", one)
	for tool, key := range map[string]string{"list_tables": "schema", "describe_table": "table", "list_relationships": "table", "search_schema": "text"} {
		expect(t, c.Call(tool, args{key: "x'--"}), "[[1]]")
		text, params, _ := strings.Cut(s.requests()[1], "@p1 nvarchar")
		if !strings.HasPrefix(text, "rpc ") || strings.Contains(text, "x'--") || !strings.Contains(params, "x'--") {
			t.Errorf("%s sent %q with %q", tool, text, params)
		}
	}
	expect(t, c.Call("sample_table", args{"schema": "dbo", "table": "a]; DROP TABLE t--"}), "[[1]]")
	s.expect(t, guard, "SELECT TOP (10) * FROM [dbo].[a]]; DROP TABLE t--]", rollback)
}

// With no server to run them, the catalog queries are at least held to the grammar.
func TestCatalogQueriesParse(t *testing.T) {
	for _, sql := range []string{tables, columns, indexes, relationships, search} {
		got := sqlclass.SQLServer(strings.NewReplacer("{schema}", "@p1", "{name}", "@p2").Replace(sql))
		if len(got) != 1 || got[0].Class != sqlclass.Read {
			t.Errorf("%s: %s", sql, got[0].Reason)
		}
	}
}
