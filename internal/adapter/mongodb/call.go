package mongodb

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"mcplug/internal/adapter"
)

// call judges the request again rather than trust the gate, so that the mode
// holds for whoever reaches the server.
func (m *instance) call(ctx context.Context, req *mcp.CallToolRequest) ([]byte, error) {
	r, err := m.read(req.Params.Name, req.Params.Arguments)
	if err != nil {
		return nil, err
	}
	subjects := m.subjects(r)
	if err := adapter.Enforce(req, subjects); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	if err := m.login(ctx); err != nil {
		return nil, err
	}
	if subjects[0].Writes {
		return m.write(ctx, r)
	}
	result, err := r.tool.run(m, ctx, r)
	return result, r.explain(err)
}

func (r *request) explain(err error) error {
	if err != nil && mongo.IsTimeout(err) && !unreachable(err) {
		return fmt.Errorf("timed out after %v (narrow the filter, or give a timeout of up to %.0f seconds): %w", r.timeout, maxTimeout.Seconds(), err)
	}
	return explain(err)
}

// write runs a request in a session of its own. The server ends a read when its
// connection closes, but a write only when its session is killed.
func (m *instance) write(ctx context.Context, r *request) ([]byte, error) {
	session, err := m.client.StartSession()
	if err != nil {
		return nil, err
	}
	id := session.ID()
	result, err := r.tool.run(m, mongo.NewSessionContext(ctx, session), r)
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	defer session.EndSession(cleanup)
	if ctx.Err() != nil {
		_ = m.client.Database("admin").RunCommand(cleanup, bson.D{{Key: "killSessions", Value: bson.A{id}}}).Err() // the timeout ends it otherwise
	}
	_, rejected := errors.AsType[mongo.WriteException](err)
	switch {
	case err == nil || unreachable(err):
	case mongo.IsTimeout(err) || mongo.IsNetworkError(err) || ctx.Err() != nil:
		return nil, fmt.Errorf("%w; some or all of the change may have been made, so check before you repeat it", r.explain(err))
	case rejected && r.tool.effect == changes:
		return nil, fmt.Errorf("%w; any documents changed before this error stay changed", err)
	}
	return result, explain(err)
}

func (m *instance) collection(r *request) *mongo.Collection {
	return m.client.Database(r.database).Collection(r.collection)
}

func (m *instance) insertOne(ctx context.Context, r *request) ([]byte, error) {
	res, err := m.collection(r).InsertOne(ctx, r.document("document"))
	if err != nil {
		return nil, err
	}
	return object(bson.D{{Key: "insertedId", Value: res.InsertedID}})
}

func (m *instance) updateMany(ctx context.Context, r *request) ([]byte, error) {
	var update any = r.document("update")
	if r.values["update"].Type == bson.TypeArray {
		update = r.documents("update")
	}
	upsert, _ := r.values["upsert"].BooleanOK()
	opts := options.UpdateMany().SetUpsert(upsert)
	if filters := r.documents("array_filters"); len(filters) > 0 {
		opts.SetArrayFilters(filters)
	}
	res, err := m.collection(r).UpdateMany(ctx, r.document("filter"), update, opts)
	if err != nil {
		return nil, err
	}
	result := bson.D{{Key: "matched", Value: res.MatchedCount}, {Key: "modified", Value: res.ModifiedCount}}
	if res.UpsertedCount > 0 {
		result = append(result, bson.E{Key: "upsertedId", Value: res.UpsertedID})
	}
	return object(result)
}

func (m *instance) deleteMany(ctx context.Context, r *request) ([]byte, error) {
	res, err := m.collection(r).DeleteMany(ctx, r.document("filter"))
	if err != nil {
		return nil, err
	}
	return object(bson.D{{Key: "deleted", Value: res.DeletedCount}})
}

// object renders a small result.
func object(result bson.D) ([]byte, error) {
	raw, err := bson.Marshal(result)
	if err != nil {
		return nil, err
	}
	return appendJSON(nil, document(raw), math.MaxInt), nil
}
