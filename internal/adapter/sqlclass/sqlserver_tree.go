package sqlclass

import (
	"strings"

	ms "github.com/sqlc-dev/teesql/ast"
)

type spanned interface{ Frag() *ms.Fragment }

// A role is what the tree made of one byte of the text.
type role byte

const (
	skipped role = iota
	operand
	// A plainName is one that no argument list may follow.
	plainName
)

type tsqlJudge struct {
	*finding
	roles []role
	// verbs counts the keywords with effects that the tree explains.
	verbs map[string]int
}

func (j tsqlJudge) mark(node spanned, r role) {
	for f, i := node.Frag(), 0; i < f.FragmentLength; i++ {
		j.roles[f.StartOffset+i] = max(j.roles[f.StartOffset+i], r)
	}
}

func (j tsqlJudge) visit(node any) bool {
	switch n := node.(type) {
	case *ms.Identifier, *ms.StringLiteral, *ms.IntegerLiteral, *ms.NumericLiteral, *ms.RealLiteral, *ms.MoneyLiteral,
		*ms.BinaryLiteral, *ms.IdentifierLiteral, *ms.VariableReference, *ms.GlobalVariableExpression:
		j.mark(n.(spanned), operand)
	case *ms.ColumnReferenceExpression:
		if n.MultiPartIdentifier != nil {
			for _, id := range n.MultiPartIdentifier.Identifiers {
				j.mark(id, plainName)
			}
		}
	case *ms.FunctionCall:
		j.function(n)
	case *ms.GlobalFunctionTableReference:
		j.call(&tsqlNames, tsqlName([]*ms.Identifier{n.Name}))
	case *ms.SchemaObjectFunctionTableReference:
		j.call(&tsqlNames, tsqlName(n.SchemaObject.Identifiers))
	case *ms.PivotedTableReference:
		j.call(&tsqlNames, tsqlName(n.AggregateFunctionIdentifier.Identifiers))
	case *ms.SchemaObjectName:
		if n.ServerIdentifier != nil || len(n.Identifiers) > 3 {
			j.raise(Destructive, "a four-part name reaches another server")
		}
	case *ms.TableHint:
		if hint := lower(n.HintKind); !tsqlSyntax.has(hint) {
			j.raise(Destructive, "the table hint %.40s may take locks", strings.ToUpper(hint))
		}
	case *ms.NextValueForExpression:
		j.raise(Destructive, "NEXT VALUE FOR advances a sequence")
	case *ms.SelectSetVariable:
		j.raise(Destructive, "it sets a variable")
	case *ms.QuerySpecification:
		j.verbs["select"]++
	case *ms.SelectStatement:
		if n.Into != nil {
			j.verbs["into"]++
			j.raise(Destructive, "INTO creates a table")
		}
	default:
		if !j.rowChange(node) {
			j.other(&tsqlNames, node)
		}
	}
	return true
}

// rowChange judges node if it is part of INSERT, UPDATE, DELETE or MERGE.
func (j tsqlJudge) rowChange(node any) bool {
	switch n := node.(type) {
	case *ms.InsertSpecification:
		j.verbs["insert"]++
		j.verbs["into"]++
		j.raise(Write, "INSERT adds rows")
	case *ms.OutputIntoClause:
		j.verbs["into"]++
	case *ms.UpdateSpecification:
		j.verbs["update"]++
		j.filtered("UPDATE", tsqlNarrows(n.Target, n.FromClause, n.WhereClause))
	case *ms.DeleteSpecification:
		j.verbs["delete"]++
		j.filtered("DELETE", tsqlNarrows(n.Target, n.FromClause, n.WhereClause))
	case *ms.MergeSpecification:
		j.merge(n)
	default:
		return false
	}
	return true
}

func (j tsqlJudge) merge(n *ms.MergeSpecification) {
	j.verbs["merge"]++
	j.verbs["into"]++
	j.raise(Write, "MERGE changes rows")
	f := filter{tsqlShape, tsqlNamesOf(n.Target)}
	if n.TableAlias != nil {
		f.target = []string{n.TableAlias.Value}
	}
	on := f.narrows(n.SearchCondition)
	for _, when := range n.ActionClauses {
		verb := lower(strings.TrimSuffix(kindOf(when.Action), "MergeAction"))
		j.verbs[verb]++
		if verb != "insert" {
			j.filtered("MERGE", when.Condition == "Matched" && on || f.narrows(when.SearchCondition))
		}
	}
}

// function passes only bare names: a user's function always has a schema, and
// looks just like a method such as col.value(…).
func (j tsqlJudge) function(n *ms.FunctionCall) {
	name := tsqlName([]*ms.Identifier{n.FunctionName})
	switch target := n.CallTarget.(type) {
	case nil:
	case *ms.MultiPartIdentifierCallTarget:
		name = tsqlName(target.MultiPartIdentifier.Identifiers) + "." + name
	case *ms.ExpressionCallTarget:
		name = "()." + name
	default:
		name = "::" + name
	}
	j.call(&tsqlNames, name)
}

func tsqlName(parts []*ms.Identifier) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = lower(part.Value)
	}
	return qualified(names)
}

// tsqlNamesOf returns a table's name, then its alias if it has one.
func tsqlNamesOf(table any) []string {
	n, ok := table.(*ms.NamedTableReference)
	switch {
	case !ok:
		return []string{}
	case n.Alias != nil:
		return []string{n.SchemaObject.BaseIdentifier.Value, n.Alias.Value}
	}
	return []string{n.SchemaObject.BaseIdentifier.Value}
}

func tsqlNarrows(target ms.TableReference, from *ms.FromClause, where *ms.WhereClause) bool {
	f := filter{tsqlShape, tsqlNamesOf(target)}
	var joins []any
	walk(from, func(node any) bool {
		if join, ok := node.(*ms.QualifiedJoin); ok {
			joins = append(joins, join.SearchCondition)
		}
		// UPDATE t … FROM t AS a changes a.
		if names := tsqlNamesOf(node); len(names) == 2 && len(f.target) == 1 && strings.EqualFold(names[0], f.target[0]) {
			f.target = names
		}
		return tsqlShape(node).form != subquery
	})
	return where != nil && f.narrowsJoined(where.SearchCondition, joins)
}

func tsqlShape(node any) shape {
	switch n := node.(type) {
	case *ms.BooleanBinaryExpression:
		return binary(n.BinaryExpressionType == "And", n.BinaryExpressionType == "Or", n.FirstExpression, n.SecondExpression)
	case *ms.BooleanComparisonExpression:
		return shape{form: comparison, operands: []any{n.FirstExpression, n.SecondExpression}}
	case *ms.BooleanNotExpression:
		return shape{form: not, operands: []any{n.Expression}}
	case *ms.BooleanParenthesisExpression:
		return shape{form: group, operands: []any{n.Expression}}
	case *ms.ParenthesisExpression:
		return shape{form: group, operands: []any{n.Expression}}
	case *ms.BooleanLikeExpression:
		return shape{form: like, operands: []any{n.FirstExpression, n.SecondExpression}}
	case *ms.ColumnReferenceExpression:
		if n.MultiPartIdentifier == nil {
			break
		}
		ids := n.MultiPartIdentifier.Identifiers
		s := shape{form: column, text: ids[len(ids)-1].Value}
		if len(ids) > 1 {
			s.table = ids[len(ids)-2].Value
		}
		return s
	case *ms.StringLiteral:
		return shape{form: literal, text: n.Value}
	case *ms.QuerySpecification:
		return shape{form: subquery}
	}
	return shape{}
}
