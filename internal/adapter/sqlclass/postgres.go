package sqlclass

import (
	"slices"
	"strings"

	pg "github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
)

// Postgres classifies each statement of sql as PostgreSQL reads it with
// standard_conforming_strings on. The result is never empty.
func Postgres(sql string) []Statement { return pgLexicon.classify(sql, parsePostgres) }

var pgLexicon = lexicon{
	quotes: `'"`, lineEnds: "\n\r", nestedComments: true, postgres: true,
	retried: []string{"SUBSTRING", "OVERLAY", "JSON_OBJECT", "VALUES"},
}

func parsePostgres(sql string, pieces []string) ([]part, error) {
	result, err := parser.ParseToTree(sql)
	if err != nil {
		return nil, syntaxError(err)
	}
	return judgeEach(sql, pieces, result.Stmts, judgePostgres), nil
}

// pgJudge is the state of the walk over one statement.
type pgJudge struct {
	*finding
	// Any "alias.name" may turn out to be a call, once every alias is known.
	qualified []*pg.ColumnRef
	// scalars counts the functions in FROM under each alias, and columns how
	// many of them have a column of a given name.
	scalars map[string]int
	columns map[pgColumn]int
}

type pgColumn struct{ alias, name string }

func judgePostgres(f *finding, tree *pg.RawStmt) {
	j := pgJudge{finding: f}
	walk(tree.Stmt, j.visit)
	for _, ref := range j.qualified {
		j.qualifiedColumn(pgText(ref.Fields[0]), pgText(ref.Fields[1]))
	}
}

func (j *pgJudge) visit(node any) bool {
	switch n := node.(type) {
	case *pg.A_Const, *pg.String, *pg.RangeVar:
		return false
	case *pg.ColumnRef:
		if len(n.Fields) == 2 {
			j.qualified = append(j.qualified, n)
		}
		return false
	case *pg.FuncCall:
		j.call(&pgNames, pgBuiltin(n.Funcname))
	case *pg.A_Expr:
		if !strings.Contains(n.Kind.String(), "BETWEEN") {
			j.operator(n.Name)
		}
	case *pg.SubLink:
		j.operator(n.OperName)
	case *pg.SortBy:
		j.operator(n.UseOp)
	case *pg.A_Indirection:
		j.fields(n)
	case *pg.RangeFunction:
		j.rangeFunction(n)
	case *pg.RangeTableSample:
		if name := pgBuiltin(n.Method); name != "system" && name != "bernoulli" {
			j.raise(Unknown, "%.80s is not a built-in sampling method", name)
		}
	case *pg.MultiAssignRef:
		// Each column of SET (a, b) = (…) points to the one source.
		return n.Colno == 1
	case *pg.ExplainStmt:
		j.planOnly = !slices.ContainsFunc(n.Options, pgAnalyzes)
	case *pg.IntoClause:
		j.change(Destructive, "INTO creates a table")
		return false
	case *pg.LockingClause:
		j.change(Destructive, "FOR UPDATE and FOR SHARE lock rows")
	case *pg.InsertStmt:
		j.change(Write, "INSERT adds rows")
	case *pg.UpdateStmt:
		j.filtered("UPDATE", pgFilter(n.Relation).narrows(n.WhereClause))
	case *pg.DeleteStmt:
		j.filtered("DELETE", pgFilter(n.Relation).narrows(n.WhereClause))
	case *pg.MergeStmt:
		j.merge(n)
	default:
		return j.other(&pgNames, node)
	}
	return true
}

func pgAnalyzes(option *pg.Node) bool {
	def := option.GetDefElem()
	value := lower(pgText(def.GetArg()))
	return def.GetDefname() == "analyze" && value != "false" && value != "off"
}

func (j *pgJudge) merge(n *pg.MergeStmt) {
	filter := pgFilter(n.Relation)
	j.change(Write, "MERGE changes rows")
	for _, node := range n.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		if when.CommandType == pg.CmdType_CMD_UPDATE || when.CommandType == pg.CmdType_CMD_DELETE {
			matched := when.MatchKind == pg.MergeMatchKind_MERGE_WHEN_MATCHED
			j.filtered("MERGE", matched && filter.narrows(n.JoinCondition) || filter.narrows(when.Condition))
		}
	}
}

func (j *pgJudge) operator(parts []*pg.Node) {
	if name := pgBuiltin(parts); name != "" && !pgOperators.has(name) {
		j.raise(Unknown, "%.80s is not a built-in operator", name)
	}
}

// fields checks (x).name, which calls name(x) unless x has such a field.
func (j *pgJudge) fields(n *pg.A_Indirection) {
	for _, step := range n.Indirection {
		if name := pgText(step); !pgAttribute(name) {
			j.raise(Unknown, "(x).%[1]s may call a function of that name; for a field, write to_jsonb(x)->>'%[1]s'", name)
		}
	}
}

// pgAttribute reports whether name is harmless even if it is taken as a call.
func pgAttribute(name string) bool {
	return name == "" || pgResultColumns.has(name) || pgNames.functions.has(name)
}

// rangeFunction notes a function in FROM that may return a plain value, for
// then "alias.name" passes that value to any function called name.
func (j *pgJudge) rangeFunction(n *pg.RangeFunction) {
	if n.Ordinality || len(n.Coldeflist) > 0 || len(n.Functions) > 1 {
		return
	}
	var name string
	if call := n.Functions[0].GetList().GetItems()[0].GetFuncCall(); call != nil {
		name = pgText(call.Funcname[len(call.Funcname)-1])
	}
	if pgRowFunctions.has(name) {
		return
	}
	if n.Alias != nil {
		name = n.Alias.Aliasname
	}
	if name == "" {
		j.raise(Unknown, "an expression in FROM needs an alias")
	}
	if j.scalars == nil {
		j.scalars, j.columns = map[string]int{}, map[pgColumn]int{}
	}
	j.scalars[name]++
	declared := map[string]bool{}
	for _, column := range n.Alias.GetColnames() {
		declared[pgText(column)] = true
	}
	if len(declared) == 0 {
		declared[name] = true
	}
	for column := range declared {
		j.columns[pgColumn{name, column}]++
	}
}

func (j *pgJudge) qualifiedColumn(alias, name string) {
	// Scopes are not resolved, so the name must be a column of each that has the alias.
	if j.columns[pgColumn{alias, name}] < j.scalars[alias] && !pgAttribute(name) {
		j.raise(Unknown, "%[1]s.%[2]s may call a function of that name; for a column, declare it, as in AS %[1]s(%[2]s)", alias, name)
	}
}

func pgText(n *pg.Node) string { return n.GetString_().GetSval() }

// pgBuiltin joins a qualified name, less the schema of the built-ins. The
// parser has folded what was not quoted, so the result compares exactly.
func pgBuiltin(parts []*pg.Node) string {
	if len(parts) == 2 && pgText(parts[0]) == "pg_catalog" {
		parts = parts[1:]
	}
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = pgText(part)
	}
	return qualified(names)
}

func pgFilter(table *pg.RangeVar) filter {
	if table.Alias != nil {
		return filter{pgShape, []string{table.Alias.Aliasname}}
	}
	return filter{pgShape, []string{table.Relname}}
}

func pgShape(node any) shape {
	walk(node, func(n any) bool { node = n; return false }) // off with the envelope
	switch n := node.(type) {
	case *pg.BoolExpr:
		s := shape{form: not}
		switch n.Boolop {
		case pg.BoolExprType_AND_EXPR:
			s.form = and
		case pg.BoolExprType_OR_EXPR:
			s.form = or
		}
		for _, arg := range n.Args {
			s.operands = append(s.operands, arg)
		}
		return s
	case *pg.BooleanTest:
		if n.Booltesttype == pg.BoolTestType_IS_FALSE || n.Booltesttype == pg.BoolTestType_IS_NOT_TRUE {
			return shape{form: not, operands: []any{n.Arg}}
		}
		return shape{form: group, operands: []any{n.Arg}}
	case *pg.TypeCast:
		return shape{form: group, operands: []any{n.Arg}}
	case *pg.A_Expr:
		if n.Kind == pg.A_Expr_Kind_AEXPR_LIKE || n.Kind == pg.A_Expr_Kind_AEXPR_ILIKE {
			return shape{form: like, operands: []any{n.Lexpr, n.Rexpr}}
		}
		return shape{form: comparison, operands: []any{n.Lexpr, n.Rexpr}}
	case *pg.ColumnRef:
		s := shape{form: column, text: pgText(n.Fields[len(n.Fields)-1])}
		if len(n.Fields) > 1 {
			s.table = pgText(n.Fields[len(n.Fields)-2])
		}
		return s
	case *pg.A_Const:
		return shape{form: literal, text: n.GetSval().GetSval()}
	case *pg.SelectStmt:
		return shape{form: subquery}
	}
	return shape{}
}
