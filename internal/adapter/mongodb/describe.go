package mongodb

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

const (
	sampleSize = 100
	// sampleBytes ends the sample early when documents are large.
	sampleBytes = 16 << 20
	maxFields   = 500
	maxPath     = 1000
)

func (m *instance) describe(ctx context.Context, r *request) ([]byte, error) {
	specs, err := m.client.Database(r.database).ListCollectionSpecifications(ctx, bson.D{{Key: "name", Value: r.collection}})
	if err != nil {
		return nil, err
	} else if len(specs) == 0 {
		return nil, fmt.Errorf("there is no collection %s; list_collections shows them", r.namespace)
	}
	result := bson.D{{Key: "type", Value: specs[0].Type}}
	if len(specs[0].Options) > 0 && len(specs[0].Options) < maxBytes/4 {
		result = append(result, bson.E{Key: "options", Value: specs[0].Options})
	}
	// A view has no indexes, and counting it would run it.
	if specs[0].Type != "view" {
		count, err := m.collection(r).EstimatedDocumentCount(ctx)
		if err != nil {
			return nil, err
		}
		var indexes []bson.Raw
		cursor, err := m.collection(r).Indexes().List(ctx)
		if err == nil {
			err = cursor.All(ctx, &indexes)
		}
		if err != nil {
			return nil, err
		}
		result = append(result, bson.E{Key: "estimatedCount", Value: count}, bson.E{Key: "indexes", Value: append([]bson.Raw{}, indexes...)})
	}

	cursor, err := m.query(ctx, r, bson.D{{Key: "find", Value: r.collection}, {Key: "limit", Value: sampleSize}})
	if err != nil {
		return nil, err
	}
	defer release(ctx, cursor)
	seen, sampled := shape{fields: bson.D{}, index: map[string]int{}}, 0
	for size := 0; size < sampleBytes && cursor.Next(ctx); sampled++ {
		size += len(cursor.Current)
		seen.addMembers("", document(cursor.Current))
	}
	if err := cursor.Err(); err != nil {
		return nil, err
	}
	result = append(result, bson.E{Key: "sampled", Value: sampled}, bson.E{Key: "fields", Value: seen.fields})
	if seen.cut {
		result = append(result, bson.E{Key: "truncated", Value: fmt.Sprintf("only the first %d paths are shown", len(seen.fields))})
	}
	return object(result)
}

// A shape counts the types seen at each path, in the order of first sight. An
// array's elements are at its path and "[]".
type shape struct {
	// fields maps each path to a bson.D of counts by type.
	fields bson.D
	index  map[string]int
	cut    bool
}

func (s *shape) addMembers(path string, value bson.RawValue) {
	for _, e := range members(value) {
		switch {
		case value.Type == bson.TypeArray:
			s.add(path+"[]", e.Value())
		case path == "":
			s.add(e.Key(), e.Value())
		default:
			s.add(path+"."+e.Key(), e.Value())
		}
	}
}

func (s *shape) add(path string, value bson.RawValue) {
	at, ok := s.index[path]
	if !ok {
		if at = len(s.fields); at == maxFields || len(path) > maxPath {
			s.cut = true
			return
		}
		s.index[path], s.fields = at, append(s.fields, bson.E{Key: path, Value: bson.D{}})
	}
	counts, name := s.fields[at].Value.(bson.D), typeName(value.Type)
	if i := slices.IndexFunc(counts, func(e bson.E) bool { return e.Key == name }); i >= 0 {
		counts[i].Value = counts[i].Value.(int) + 1
	} else {
		counts = append(counts, bson.E{Key: name, Value: 1})
	}
	s.fields[at].Value = counts
	s.addMembers(path, value)
}

// typeName is the name by which $type knows t.
func typeName(t bson.Type) string {
	switch t {
	case bson.TypeEmbeddedDocument:
		return "object"
	case bson.TypeBinary:
		return "binData"
	case bson.TypeObjectID:
		return "objectId"
	case bson.TypeBoolean:
		return "bool"
	case bson.TypeDateTime:
		return "date"
	case bson.TypeInt32:
		return "int"
	case bson.TypeInt64:
		return "long"
	case bson.TypeDecimal128:
		return "decimal"
	}
	return t.String()
}
