package sqlclass

import (
	"reflect"
	"strings"
	"sync"
)

// walk calls visit with a pointer to each struct under node, parents first,
// and leaves out the children of one for which visit returns false.
//
// It follows fields by reflection, so that a clause which a parser's own
// visitor forgets, or which a later version adds, is still seen.
func walk(node any, visit func(node any) bool) {
	walkValue(reflect.ValueOf(node), visit)
}

func walkValue(v reflect.Value, visit func(any) bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if !v.IsNil() {
			walkValue(v.Elem(), visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			walkValue(v.Index(i), visit)
		}
	case reflect.Struct:
		if !v.CanAddr() {
			copied := reflect.New(v.Type()).Elem()
			copied.Set(v)
			v = copied
		}
		plan := planOf(v.Type())
		if plan.wrapper || visit(v.Addr().Interface()) {
			for _, index := range plan.children {
				walkValue(v.FieldByIndex(index), visit)
			}
		}
	}
}

// A plan says how to walk one struct type.
type plan struct {
	children [][]int
	// wrapper marks protobuf's envelopes, which mean nothing themselves.
	wrapper bool
}

var plans sync.Map // reflect.Type to *plan

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := &plan{wrapper: t.Name() == "Node" || strings.HasPrefix(t.Name(), "Node_")}
	for _, field := range reflect.VisibleFields(t) {
		promotes := field.Anonymous && field.Type.Kind() == reflect.Struct
		if field.IsExported() && !promotes && mayHoldNodes(field.Type) {
			p.children = append(p.children, field.Index)
		}
	}
	plans.Store(t, p)
	return p
}

func mayHoldNodes(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return mayHoldNodes(t.Elem())
	case reflect.Interface, reflect.Struct:
		return true
	}
	return false
}

// kindOf names the type of a node, which is a pointer.
func kindOf(node any) string { return reflect.TypeOf(node).Elem().Name() }
