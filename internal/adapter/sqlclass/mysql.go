package sqlclass

import (
	"errors"
	"slices"
	"strings"

	my "github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"
	"github.com/sqlc-dev/marino/parser"
)

// MySQL classifies each statement of sql as MySQL and MariaDB read it in
// utf8mb4, without ANSI_QUOTES and NO_BACKSLASH_ESCAPES. The result is never empty.
func MySQL(sql string) []Statement { return mysqlLexicon.classify(sql, parseMySQL) }

var mysqlLexicon = lexicon{
	quotes: "'\"`", backslash: `'"`, lineEnds: "\n", mysql: true,
	retried: []string{"JSON_VALUE", "`JSON_VALUE`", "VALUES"},
}

func parseMySQL(sql string, pieces []string) ([]part, error) {
	// The parser descends from TiDB's and would read /*T! … */ as code, where
	// these servers see a comment. So it sees no comments.
	code, comments := mysqlLexicon.uncomment(sql)
	if slices.ContainsFunc(comments, mysqlLoadedHint) {
		return nil, errors.New("it has an optimizer hint that changes a setting or holds a quote; write the statement without it")
	}
	trees, _, err := parser.New().ParseSQL(string(code))
	if err != nil {
		var again error
		// The first error is the one that quotes the text as written.
		if trees, _, again = parser.New().ParseSQL(respellMariaDB(string(code))); again != nil {
			return nil, syntaxError(err)
		}
	}
	return judgeEach(sql, pieces, trees, func(f *finding, tree my.StmtNode) { walk(tree, mysqlJudge{f}.visit) }), nil
}

// mysqlLoadedHint reports a /*+ hint */ that does more than choose a plan, or
// whose end the server may find elsewhere, since it reads quotes within.
func mysqlLoadedHint(comment string) bool {
	_, hint, _ := strings.Cut(lower(comment), "/*+")
	return strings.ContainsAny(hint, mysqlLexicon.quotes) ||
		slices.ContainsFunc([]string{"set_var", "resource_group"}, func(name string) bool { return strings.Contains(hint, name) })
}

type mysqlJudge struct{ *finding }

func (j mysqlJudge) visit(node any) bool {
	switch n := node.(type) {
	case *my.ValueExprBase, *my.ParamMarkerExprBase, *my.ColumnNameExpr, *my.CIStr:
		return false
	case *my.FuncCallExpr:
		name := lower(n.FnName.O)
		if n.Schema.O == "sys" && (name == "format_bytes" || name == "format_time") {
			break // stored functions, but the server's own
		}
		if n.Schema.O != "" {
			name = n.Schema.O + "." + name
		}
		if name == "last_insert_id" && len(n.Args) > 0 {
			j.raise(Destructive, "last_insert_id() with an argument changes the session")
		}
		j.call(&mysqlNames, name)
	case *my.AggregateFuncExpr:
		j.call(&mysqlNames, lower(n.F))
	case *my.WindowFuncExpr:
		j.call(&mysqlNames, lower(n.Name))
	case *my.VariableExpr:
		if n.Value != nil {
			j.raise(Destructive, ":= sets a session variable; use a window function or WITH")
		}
	case *my.SelectIntoOption:
		j.raise(Destructive, "INTO writes a file or a session variable")
		return false
	case *my.SelectLockInfo:
		if n.LockType != my.SelectLockNone {
			j.raise(Destructive, "FOR UPDATE and FOR SHARE lock rows")
		}
	case *my.ExplainStmt:
		j.planOnly = !n.Analyze
		if n.IntoVar != "" {
			j.raise(Destructive, "INTO sets a session variable")
		}
	case *my.InsertStmt:
		j.change(Write, "INSERT adds rows")
	case *my.UpdateStmt:
		var targets []string
		for _, set := range n.List {
			targets = append(targets, set.Column.Table.O)
		}
		j.filtered("UPDATE", mysqlNarrows(n.TableRefs, targets, n.Where))
	case *my.DeleteStmt:
		targets := []string{""}
		if n.Tables != nil {
			targets = nil
			for _, table := range n.Tables.Tables {
				targets = append(targets, table.Name.O)
			}
		}
		j.filtered("DELETE", mysqlNarrows(n.TableRefs, targets, n.Where))
	default:
		return j.other(&mysqlNames, node)
	}
	return true
}

// mysqlNarrows reports whether where narrows every target. A target that is
// not named could be any table of from.
func mysqlNarrows(from *my.TableRefsClause, targets []string, where my.ExprNode) bool {
	var tables []string
	var joins []any
	using := false
	walk(from, func(node any) bool {
		switch n := node.(type) {
		case *my.Join:
			using = using || n.NaturalJoin || len(n.Using) > 0
		case *my.OnCondition:
			joins = append(joins, n.Expr)
			return false
		case *my.TableSource:
			if table, ok := n.Source.(*my.TableName); ok && n.AsName.O == "" {
				tables = append(tables, table.Name.O)
			} else if ok {
				tables = append(tables, n.AsName.O)
			}
			return false
		}
		return true
	})
	if using {
		return filter{shapeOf: mysqlShape}.narrows(where)
	}
	if slices.Contains(targets, "") {
		targets = tables
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	// MySQL joins no more, and each target costs a walk of the condition.
	const maxJoined = 61
	return len(targets) > 0 && len(targets) <= maxJoined && !slices.ContainsFunc(targets, func(target string) bool {
		return !filter{mysqlShape, []string{target}}.narrowsJoined(where, joins)
	})
}

func mysqlShape(node any) shape {
	switch n := node.(type) {
	case *my.BinaryOperationExpr:
		return binary(n.Op == opcode.LogicAnd, n.Op == opcode.LogicOr, n.L, n.R)
	case *my.UnaryOperationExpr:
		if n.Op == opcode.Not || n.Op == opcode.Not2 {
			return shape{form: not, operands: []any{n.V}}
		}
	case *my.IsTruthExpr:
		if n.Not == (n.True != 0) {
			return shape{form: not, operands: []any{n.Expr}}
		}
		return shape{form: group, operands: []any{n.Expr}}
	case *my.ParenthesesExpr:
		return shape{form: group, operands: []any{n.Expr}}
	case *my.PatternLikeOrIlikeExpr:
		return shape{form: like, operands: []any{n.Expr, n.Pattern}}
	case *my.ColumnNameExpr:
		return mysqlShape(n.Name)
	case *my.ColumnName:
		return shape{form: column, table: n.Table.O, text: n.Name.O}
	case *my.ValueExprBase:
		return shape{form: literal, text: n.GetString()}
	case *my.SubqueryExpr:
		return shape{form: subquery}
	}
	return shape{}
}
