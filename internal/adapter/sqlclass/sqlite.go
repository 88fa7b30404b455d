package sqlclass

import (
	"errors"
	"strings"

	lite "github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"
)

// SQLite classifies each statement of sql. The result is never empty.
func SQLite(sql string) []Statement { return sqliteLexicon.classify(sql, parseSQLite) }

var sqliteLexicon = lexicon{quotes: "'\"`[", lineEnds: "\n"}

func parseSQLite(sql string, pieces []string) ([]part, error) {
	trees, err := parser.ParseString(sql)
	if err != nil {
		return nil, syntaxError(err)
	}
	for _, tree := range trees {
		// In Tcl's $name(…), quotes and comment marks are plain characters,
		// so the pieces may be cut in the wrong places.
		walk(tree, func(node any) bool {
			if p, ok := node.(*lite.BindParam); ok && strings.Contains(p.Raw, "(") {
				err = errors.New("it has a parameter in Tcl's array form; write ? instead")
			}
			return err == nil
		})
	}
	if err != nil {
		return nil, err
	}
	return judgeEach(sql, pieces, trees, func(f *finding, tree lite.Stmt) { walk(tree, sqliteJudge{f}.visit) }), nil
}

type sqliteJudge struct{ *finding }

func (j sqliteJudge) visit(node any) bool {
	switch n := node.(type) {
	case *lite.FuncCall:
		j.call(&sqliteNames, lower(n.Name.Name))
	case *lite.TableRef:
		j.table(n.Name, n.HasArgs, n.Args)
	case *lite.InExpr:
		j.table(n.Table, n.HasArgs, n.Args)
	case *lite.PragmaStmt:
		// Some take effect when they are prepared, even under EXPLAIN.
		name := lower(n.Name.Name.Name)
		if !sqliteReports.has(name) && (n.HasValue || !sqliteSettings.has(name)) {
			j.raise(Destructive, "PRAGMA %.80s changes the database or the connection", name)
		}
	case *lite.ExplainStmt:
		j.planOnly = true
	case *lite.InsertStmt:
		j.change(Write, "INSERT adds rows")
		j.target(n.Table)
	case *lite.UpdateStmt:
		j.filtered("UPDATE", sqliteFilter(n.Table, n.Alias).narrows(n.Where))
		j.target(n.Table)
	case *lite.DeleteStmt:
		j.filtered("DELETE", sqliteFilter(n.Table, n.Alias).narrows(n.Where))
		j.target(n.Table)
	default:
		return j.other(&sqliteNames, node)
	}
	return true
}

// table judges a name in FROM. With arguments it is a function, or a search of
// a full-text table, which looks the same. A pragma_ table runs without any.
func (j sqliteJudge) table(table *lite.QualifiedName, called bool, args []lite.Expr) {
	if table == nil {
		return
	}
	name := lower(table.Name.Name)
	pragma, isPragma := strings.CutPrefix(name, "pragma_")
	if isPragma && (sqliteReports.has(pragma) || sqliteSettings.has(pragma) && len(args) == 0) {
		return
	}
	if isPragma || called {
		j.call(&sqliteNames, name)
	}
}

func (j sqliteJudge) target(table *lite.QualifiedName) {
	if strings.HasPrefix(lower(table.Name.Name), "sqlite_") {
		j.change(Destructive, "it changes one of SQLite's own tables")
	}
}

func sqliteFilter(table *lite.QualifiedName, alias *lite.Ident) filter {
	if alias == nil {
		alias = table.Name
	}
	return filter{sqliteShape, []string{alias.Name}}
}

func sqliteShape(node any) shape {
	switch n := node.(type) {
	case *lite.BinaryExpr:
		return binary(n.Op == lite.OpAnd, n.Op == lite.OpOr, n.X, n.Y)
	case *lite.IsExpr:
		return shape{form: comparison, operands: []any{n.X, n.Y}}
	case *lite.UnaryExpr:
		if n.Op == lite.OpNot {
			return shape{form: not, operands: []any{n.X}}
		}
	case *lite.ParenExpr:
		return shape{form: group, operands: []any{n.X}}
	case *lite.LikeExpr:
		return shape{form: like, operands: []any{n.X, n.Y}}
	case *lite.Ident:
		if name := lower(n.Raw); name != "true" && name != "false" {
			return shape{form: column, text: n.Name}
		}
	case *lite.QualifiedRef:
		last := len(n.Parts) - 1
		return shape{form: column, table: n.Parts[max(last-1, 0)].Name, text: n.Parts[last].Name}
	case *lite.Literal:
		return shape{form: literal, text: n.Value}
	case *lite.SelectStmt:
		return shape{form: subquery}
	// These hold an Ident that is no column.
	case *lite.FuncCall:
		return shape{form: call, operands: []any{n.Args}}
	case *lite.CollateExpr:
		return shape{form: group, operands: []any{n.X}}
	case *lite.QualifiedName:
		return shape{form: call}
	}
	return shape{}
}
