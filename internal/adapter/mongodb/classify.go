package mongodb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A survey is what the operators of a request would do. It is made from the
// BSON that the server gets, so no spelling of the JSON can mislead it.
type survey struct {
	// refusal is about the first operator that is not known to be harmless.
	refusal string
	// others are the collections that stages name; an empty database is the request's.
	others []namespace
	// outputs is set if a stage writes, and so must stay the last.
	outputs bool
}

func (s *survey) visit(value bson.RawValue) {
	for _, e := range members(value) {
		switch key := e.Key(); key {
		case "$where", "$function", "$accumulator":
			s.refusal = cmp.Or(s.refusal, key+" runs JavaScript on the server")
		case "$out", "$merge":
			s.refusal, s.outputs = cmp.Or(s.refusal, key+" writes to a collection"), true
			s.note(e.Value())
		case "$lookup", "$graphLookup", "$unionWith":
			s.note(e.Value())
		default:
			if name, ok := strings.CutPrefix(key, "$"); ok && !harmless()[name] {
				s.refusal = cmp.Or(s.refusal, fmt.Sprintf("%.80q is not an operator known to be harmless", key))
			}
		}
		s.visit(e.Value())
	}
}

// note records the collection that a stage names: by itself, or as from, into, or db and coll.
func (s *survey) note(stage bson.RawValue) {
	var named namespace
	named.collection, _ = stage.StringValueOK()
	for _, e := range members(stage) {
		switch e.Key() {
		case "from", "into":
			s.note(e.Value())
		case "db":
			named.database, _ = e.Value().StringValueOK()
		case "coll":
			named.collection, _ = e.Value().StringValueOK()
		}
	}
	if named.collection != "" {
		s.others = append(s.others, named)
	}
}

// members returns the elements of a document or an array, and none for any other value.
func members(value bson.RawValue) []bson.RawElement {
	if value.Type != bson.TypeEmbeddedDocument && value.Type != bson.TypeArray {
		return nil
	}
	elements, _ := bson.Raw(value.Value).Elements() // the driver has checked or made these bytes
	return elements
}

func anyMember(value bson.RawValue, holds func(bson.RawValue) bool) bool {
	return slices.ContainsFunc(members(value), func(e bson.RawElement) bool { return holds(e.Value()) })
}

func everyMember(value bson.RawValue, holds func(bson.RawValue) bool) bool {
	return len(members(value)) > 0 && !anyMember(value, func(v bson.RawValue) bool { return !holds(v) })
}

// narrows reports whether a filter picks documents by what is in them. A clause
// counts only if it is known to: $nor, $not and $jsonSchema alone do not.
// Inside an $or, a negation does not either, since with its opposite in another
// branch it covers everything.
func narrows(filter bson.RawValue, inOr bool) bool {
	return slices.ContainsFunc(members(filter), func(clause bson.RawElement) bool {
		switch key, value := clause.Key(), clause.Value(); {
		case key == "$and":
			return anyMember(value, func(v bson.RawValue) bool { return narrows(v, inOr) })
		case key == "$or":
			return everyMember(value, func(v bson.RawValue) bool { return narrows(v, true) })
		case key == "$expr":
			return compares(value, inOr)
		case strings.HasPrefix(key, "$"):
			return key == "$text"
		default:
			return constrains(key, value, inOr)
		}
	})
}

// constrains reports whether a field's condition leaves some documents out.
func constrains(field string, condition bson.RawValue, inOr bool) bool {
	operators := members(condition)
	if len(operators) == 0 || !strings.HasPrefix(operators[0].Key(), "$") {
		return !matchesAnyText(condition)
	}
	// Every document has an _id, and all but one have another than the one named.
	negatable := field != "_id" && !inOr
	return slices.ContainsFunc(operators, func(op bson.RawElement) bool {
		switch value := op.Value(); op.Key() {
		case "$eq", "$all", "$elemMatch", "$size", "$geoWithin", "$geoIntersects", "$bitsAnySet", "$bitsAnyClear", "$ref":
			return true
		case "$gt", "$gte", "$lt", "$lte":
			return !isExtreme(value)
		case "$in":
			return !anyMember(value, matchesAnyText)
		case "$regex":
			pattern, ok := value.StringValueOK()
			return ok && !matchesAnything(pattern) || !ok && !matchesAnyText(value)
		case "$exists":
			present, _ := value.BooleanOK()
			return negatable || present && field != "_id"
		case "$type":
			return field != "_id"
		case "$ne":
			return negatable && !isExtreme(value)
		case "$nin":
			return negatable && len(members(value)) > 0
		}
		return false
	})
}

func isExtreme(value bson.RawValue) bool {
	return value.Type == bson.TypeMinKey || value.Type == bson.TypeMaxKey
}

func matchesAnyText(value bson.RawValue) bool {
	pattern, _, ok := value.RegexOK()
	return ok && matchesAnything(pattern)
}

func matchesAnything(pattern string) bool {
	return pattern != "^$" && strings.Trim(pattern, "^$.*+?()|:") == ""
}

// compares reports whether an expression compares a field with something else.
func compares(expression bson.RawValue, inOr bool) bool {
	operators := members(expression)
	if len(operators) != 1 {
		return false
	}
	value := operators[0].Value()
	switch operator := operators[0].Key(); operator {
	case "$and":
		return anyMember(value, func(v bson.RawValue) bool { return compares(v, inOr) })
	case "$or":
		return everyMember(value, func(v bson.RawValue) bool { return compares(v, true) })
	case "$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$in":
		sides := members(value)
		if len(sides) != 2 || sides[0].Value().Equal(sides[1].Value()) || anyMember(value, isExtreme) || !namesField(value) {
			return false
		}
		// In an expression null sorts before every other value.
		isNull := func(v bson.RawValue) bool { return v.Type == bson.TypeNull }
		isID := func(v bson.RawValue) bool { text, _ := v.StringValueOK(); return text == "$_id" }
		if operator == "$ne" {
			return !inOr && !anyMember(value, isID)
		}
		return operator == "$eq" || !anyMember(value, isNull)
	}
	return false
}

func namesField(value bson.RawValue) bool {
	if text, ok := value.StringValueOK(); ok {
		return strings.HasPrefix(text, "$") && !strings.HasPrefix(text, "$$")
	}
	return slices.ContainsFunc(members(value), func(e bson.RawElement) bool { return e.Key() != "$literal" && namesField(e.Value()) })
}
