package mongodb

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// maxBytes caps a result. A client gets it twice, as text and as structured content.
const maxBytes = 2 << 20

// query runs a command that returns a cursor. The driver's Find and Aggregate
// would not tell the server of the deadline.
func (m *instance) query(ctx context.Context, r *request, command bson.D) (*mongo.Cursor, error) {
	if concern := m.settings.ReadConcern; concern != nil && concern.Level != "" {
		command = append(command, bson.E{Key: "readConcern", Value: bson.D{{Key: "level", Value: concern.Level}}})
	}
	opts := options.RunCmd()
	if !r.outputs {
		opts.SetReadPreference(m.settings.ReadPreference)
	}
	return m.client.Database(r.database).RunCommandCursor(ctx, command, opts)
}

func (m *instance) find(ctx context.Context, r *request) ([]byte, error) {
	// One more than the limit shows whether there are more.
	command := bson.D{{Key: "find", Value: r.collection}, {Key: "limit", Value: r.limit + 1}, {Key: "batchSize", Value: r.limit + 2}}
	for _, name := range []string{"filter", "projection", "sort", "skip"} {
		if value, ok := r.values[name]; ok {
			command = append(command, bson.E{Key: name, Value: value})
		}
	}
	cursor, err := m.query(ctx, r, command)
	if err != nil {
		return nil, err
	}
	return list(ctx, "documents", cursor, r.limit)
}

func (m *instance) aggregate(ctx context.Context, r *request) ([]byte, error) {
	pipeline := r.documents("pipeline")
	if !r.outputs {
		pipeline = append(pipeline, bson.D{{Key: "$limit", Value: r.limit + 1}})
	}
	cursor, err := m.query(ctx, r, bson.D{
		{Key: "aggregate", Value: r.collection},
		{Key: "pipeline", Value: pipeline},
		{Key: "cursor", Value: bson.D{{Key: "batchSize", Value: r.limit + 2}}},
	})
	if err != nil {
		return nil, err
	}
	return list(ctx, "documents", cursor, r.limit)
}

func (m *instance) count(ctx context.Context, r *request) ([]byte, error) {
	n, err := m.collection(r).CountDocuments(ctx, r.document("filter"))
	if err != nil {
		return nil, err
	}
	return object(bson.D{{Key: "count", Value: n}})
}

func (m *instance) listDatabases(ctx context.Context, _ *request) ([]byte, error) {
	names, err := m.client.ListDatabaseNames(ctx, bson.D{}, options.ListDatabases().SetAuthorizedDatabases(true))
	if err != nil {
		return nil, err
	}
	rows := make([]bson.D, len(names))
	for i, name := range names {
		rows[i] = bson.D{{Key: "name", Value: name}}
	}
	return listByName(ctx, "databases", rows)
}

func (m *instance) listCollections(ctx context.Context, r *request) ([]byte, error) {
	// Together these options let a login see its own collections without the right to list all.
	opts := options.ListCollections().SetNameOnly(true).SetAuthorizedCollections(true)
	specs, err := m.client.Database(r.database).ListCollectionSpecifications(ctx, bson.D{}, opts)
	if err != nil {
		return nil, err
	}
	rows := make([]bson.D, len(specs))
	for i, spec := range specs {
		rows[i] = bson.D{{Key: "name", Value: spec.Name}, {Key: "type", Value: spec.Type}}
	}
	return listByName(ctx, "collections", rows)
}

// listByName is list for rows that each start with a name.
func listByName(ctx context.Context, key string, rows []bson.D) ([]byte, error) {
	slices.SortFunc(rows, func(a, b bson.D) int { return strings.Compare(a[0].Value.(string), b[0].Value.(string)) })
	documents := make([]any, len(rows))
	for i, row := range rows {
		documents[i] = row
	}
	cursor, err := mongo.NewCursorFromDocuments(documents, nil, nil)
	if err != nil {
		return nil, err
	}
	return list(ctx, key, cursor, math.MaxInt)
}

// list renders a cursor's documents until a cap is reached, and closes it.
func list(ctx context.Context, key string, cursor *mongo.Cursor, limit int) ([]byte, error) {
	defer release(ctx, cursor)
	b, count, cut := []byte(`{"`+key+`":[`), 0, ""
	for ; cursor.Next(ctx); count++ {
		if count == limit {
			cut = fmt.Sprintf("there are more than %d documents; narrow the filter, or page with sort and skip", limit)
			break
		}
		end := len(b)
		if count > 0 {
			b = append(b, ',')
		}
		if b = appendJSON(b, document(cursor.Current), maxBytes); len(b) > maxBytes {
			b, cut = b[:end], fmt.Sprintf("the result passed %d MiB; ask for fewer documents, or project fewer fields", maxBytes>>20)
			break
		}
	}
	if err := cursor.Err(); err != nil {
		return nil, err
	}
	if b = fmt.Appendf(b, `],"count":%d`, count); cut != "" {
		b = appendString(append(b, `,"truncated":`...), cut)
	}
	return append(b, '}'), nil
}

// release frees a cursor on the server, even if its call was cancelled.
func release(ctx context.Context, cursor *mongo.Cursor) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	_ = cursor.Close(ctx) // the server drops it after ten minutes otherwise
}
