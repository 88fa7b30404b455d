//go:build e2e && unix

package mongodb

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/adaptertest"
	"mcplug/internal/child"
	"mcplug/internal/config"
	"mcplug/internal/e2e"
	"mcplug/internal/e2e/sshserver"
	"mcplug/internal/mcptest"
)

const password = "e2e-mongo-secret-7Qx"

// A mongod is a real server, with a client of the test's own.
type mongod struct {
	addr   string
	client *mongo.Client
}

func start(t *testing.T, args ...string) *mongod {
	port := e2e.FreePort(t)
	e2e.Start(t, child.Spec{Command: "mongod", Args: append(args, "--dbpath", t.TempDir(), "--bind_ip", "127.0.0.1", "--port", fmt.Sprint(port),
		"--nounixsocket", "--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false")}).WaitForPort(port)
	s := &mongod{addr: fmt.Sprint("127.0.0.1:", port)}
	s.connect(t, "mongodb://"+s.addr+"/?directConnection=true")
	return s
}

func (s *mongod) connect(t *testing.T, dsn string) {
	client, err := mongo.Connect(options.Client().ApplyURI(dsn))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Disconnect(context.Background()) })
	s.client = client
}

func (s *mongod) run(t *testing.T, database, command string) bson.Raw {
	t.Helper()
	value, err := parseJSON([]byte(command))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := s.client.Database(database).RunCommand(t.Context(), value.Document()).Raw()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return reply
}

// fill makes the collection t of n documents, numbered from 1.
func (s *mongod) fill(t *testing.T, database string, n int) {
	s.run(t, database, fmt.Sprintf(`{"aggregate":1,"cursor":{},"pipeline":[{"$documents":[{"n":{"$range":[1,%d]}}]},{"$unwind":"$n"},
		{"$set":{"_id":"$n","odd":{"$mod":["$n",2]},"s":"text","eval":"$n","tags":["a",{"b":1}]}},{"$out":"t"}]}`, n+1))
}

// hash covers every collection of a database.
func (s *mongod) hash(t *testing.T, database string) string {
	return s.run(t, database, `{"dbHash":1}`).Lookup("collections").String()
}

// busy reports whether the server is working on a database's collection t.
func (s *mongod) busy(t *testing.T, database string) bool {
	return len(members(s.run(t, "admin", `{"currentOp":1,"active":true,"ns":"`+database+`.t"}`).Lookup("inprog"))) > 0
}

func (s *mongod) dsn(database string) string {
	return "mongodb://root:" + password + "@" + s.addr + "/" + database + "?authSource=admin"
}

func expect(t *testing.T, got adaptertest.Result, want string) {
	t.Helper()
	if got.IsError || got.Structured.Raw != want || got.Text != want {
		t.Errorf("got  %.600s\nwant %s", got.Text, want)
	}
}

func expectError(t *testing.T, got adaptertest.Result, want string) {
	t.Helper()
	if !got.IsError || !strings.Contains(got.Text, want) || strings.Contains(got.Text, password) {
		t.Errorf("got %.600s, want an error with %q", got.Text, want)
	}
}

// slow takes minutes over a few thousand documents, and matches none.
const slow = `"filter":{"$expr":{"$lt":[{"$reduce":{"input":{"$range":["$n",500000]},"initialValue":0,"in":{"$add":["$$value",1]}}},0]}}`

func TestServer(t *testing.T) {
	t.Parallel()
	s := start(t, "--auth")
	s.run(t, "admin", `{"createUser":"root","pwd":"`+password+`","roles":["root"]}`)
	s.connect(t, s.dsn(""))
	for name, test := range map[string]func(*testing.T, *mongod, string){
		"reads": testReads, "writes": testWrites, "caps": testCaps, "policy": testPolicy, "rules": testRules,
		"stopping": testStopping, "tunnel": testTunnel, "failures": testFailures,
	} {
		t.Run(name, func(t *testing.T) {
			s.fill(t, name, 3000)
			test(t, s, name)
		})
	}
}

func testReads(t *testing.T, s *mongod, database string) {
	s.run(t, database, `{"create":"v","viewOn":"t","pipeline":[{"$project":{"_id":1}}]}`)
	before := s.hash(t, database)
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database)})
	if got := c.Call("list_databases", `{}`); !got.Structured.Get(`databases.#(name=="reads")`).Exists() {
		t.Errorf("got %s", got.Text)
	}
	expect(t, c.Call("list_collections", `{}`),
		`{"collections":[{"name":"system.views","type":"collection"},{"name":"t","type":"collection"},{"name":"v","type":"view"}],"count":3}`)
	expect(t, c.Call("list_collections", `{"database":"none"}`), `{"collections":[],"count":0}`)
	expect(t, c.Call("describe_collection", on("")), `{"type":"collection","options":{},"estimatedCount":3000,`+
		`"indexes":[{"v":2,"key":{"_id":1},"name":"_id_"}],"sampled":100,"fields":{"_id":{"int":100},"n":{"int":100},"odd":{"int":100},`+
		`"s":{"string":100},"eval":{"int":100},"tags":{"array":100},"tags[]":{"string":100,"object":100},"tags[].b":{"int":100}}}`)
	expect(t, c.Call("describe_collection", `{"collection":"v"}`),
		`{"type":"view","options":{"viewOn":"t","pipeline":[{"$project":{"_id":1}}]},"sampled":100,"fields":{"_id":{"int":100}}}`)
	expectError(t, c.Call("describe_collection", `{"collection":"typo"}`), "list_collections")
	expect(t, c.Call("count", on(`"filter":{"odd":1}`)), `{"count":1500}`)
	expect(t, c.Call("find", on(`"filter":{"eval":7},"projection":{"_id":1}`)), `{"documents":[{"_id":7}],"count":1}`)
	const few = `"filter":{"n":{"$lte":4}},"projection":{"_id":1},"skip":1,`
	expect(t, c.Call("find", on(few+`"sort":{"odd":1,"n":-1}`)), `{"documents":[{"_id":2},{"_id":3},{"_id":1}],"count":3}`)
	expect(t, c.Call("find", on(few+`"sort":{"n":-1,"odd":1}`)), `{"documents":[{"_id":3},{"_id":2},{"_id":1}],"count":3}`)
	expect(t, c.Call("aggregate", on(`"pipeline":[{"$group":{"_id":"$odd","n":{"$sum":1}}},{"$sort":{"_id":1}},`+
		`{"$lookup":{"from":"v","localField":"_id","foreignField":"_id","as":"v"}}]`)),
		`{"documents":[{"_id":0,"n":1500,"v":[]},{"_id":1,"n":1500,"v":[{"_id":1}]}],"count":2}`)
	expectError(t, c.Call("find", on(`"filter":{"n":{"$in":1}}`)), "$in needs an array")
	if s.hash(t, database) != before {
		t.Error("the data changed")
	}
	tools := c.Request("tools/list", "{}").Get("result.tools")
	if tools.Get("#.outputSchema|#").Int() != 9 || tools.Get("#(annotations.readOnlyHint==true)#|#").Int() != 6 || !strings.Contains(c.Instructions, "read-only") {
		t.Errorf("got %s and %s", tools.Raw, c.Instructions)
	}
}

func testWrites(t *testing.T, s *mongod, database string) {
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database), Mode: config.Write})
	expect(t, c.Call("insert_one", on(`"document":`+exact)), `{"insertedId":{"$oid":"65a000000000000000000001"}}`)
	expect(t, c.Call("find", on(`"filter":{"z":9007199254740993}`)), `{"documents":[`+exact+`],"count":1}`)
	expect(t, c.Call("count", on(`"filter":{"z":9007199254740992}`)), `{"count":0}`)
	expectError(t, c.Call("insert_one", on(`"document":`+exact)), "duplicate key")
	if got := c.Call("insert_one", on(`"document":{}`)); len(got.Structured.Get("insertedId.$oid").Str) != 24 {
		t.Errorf("got %s", got.Text)
	}
	expect(t, c.Call("update_many", on(`"filter":{"n":{"$lte":3}},"update":{"$set":{"odd":1}}`)), `{"matched":3,"modified":1}`)
	expect(t, c.Call("update_many", on(`"filter":{"n":2},"update":[{"$set":{"s":{"$toUpper":"$s"}}}]`)), `{"matched":1,"modified":1}`)
	expect(t, c.Call("update_many", on(`"filter":{"n":2},"update":{"$set":{"tags.$[e]":"z"}},"array_filters":[{"e":"a"}]`)), `{"matched":1,"modified":1}`)
	expect(t, c.Call("find", on(`"filter":{"n":2}`)), `{"documents":[{"_id":2,"n":2,"odd":1,"s":"TEXT","eval":2,"tags":["z",{"b":1}]}],"count":1}`)
	expect(t, c.Call("update_many", on(`"filter":{"_id":"new"},"update":{"$set":{"a":1}},"upsert":true`)), `{"matched":0,"modified":0,"upsertedId":"new"}`)
	expectError(t, c.Call("update_many", on(`"filter":{"n":1},"update":{"n":2}`)), "$")
	expect(t, c.Call("delete_many", on(`"filter":{"n":{"$gt":10}}`)), `{"deleted":2990}`)
	expectError(t, c.Call("delete_many", on(`"filter":{}`)), "refused")
	expect(t, c.CallApproved("aggregate", on(`"pipeline":[{"$out":"copy"}]`)), `{"documents":[],"count":0}`)
	expect(t, c.CallApproved("delete_many", on(`"filter":{}`)), `{"deleted":13}`)
	expect(t, c.Call("count", `{"collection":"copy"}`), `{"count":13}`)
}

func testCaps(t *testing.T, s *mongod, database string) {
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database)})
	// 3000³ documents, of which only the first may be made.
	const square = `{"$set":{"x":{"$range":[0,3000]}}},{"$unwind":"$x"}`
	const wide = `{"$set":{"x":{"$range":[0,10000]}}}`
	for call, want := range map[call]struct {
		count int64
		cut   string
	}{
		{"find", ``}:             {1000, "more than 1000"},
		{"find", `"limit":5000`}: {1000, "more than 1000"},
		{"find", `"limit":2`}:    {2, "more than 2"},
		{"find", `"skip":2000`}:  {1000, ""},
		{"aggregate", `"pipeline":[` + square + `,` + square + `]`}: {1000, "more than 1000"},
		{"aggregate", `"pipeline":[` + wide + `]`}:                  {42, "2 MiB"},
	} {
		got := c.Call(call.tool, on(call.arguments))
		cut := got.Structured.Get("truncated").Str
		if got.Structured.Get("documents.#").Int() != want.count || got.Structured.Get("count").Int() != want.count ||
			!strings.Contains(cut, want.cut) || (cut == "") != (want.cut == "") {
			t.Errorf("%v: got %s", call, got.Text[max(0, len(got.Text)-200):])
		}
	}
	if n := s.run(t, "admin", `{"serverStatus":1}`).Lookup("metrics", "cursor", "open", "total").AsInt64(); n != 0 {
		t.Errorf("%d cursors are left open", n)
	}
}

func testPolicy(t *testing.T, s *mongod, database string) {
	before := s.hash(t, database)
	refused := neverFree
	for _, mode := range []config.Mode{config.Full, config.Write, config.ReadOnly} {
		switch mode {
		case config.Write:
			for _, filter := range noFilters {
				refused = append(refused, call{"delete_many", `"filter":` + filter}, call{"update_many", `"update":{"$inc":{"n":1}},"filter":` + filter})
			}
		case config.ReadOnly:
			refused = append(refused, call{"insert_one", `"document":{}`}, call{"delete_many", `"filter":{"n":1}`},
				call{"update_many", `"filter":{"n":1},"update":{"$inc":{"n":1}}`})
		}
		c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database), Mode: mode})
		for _, call := range refused {
			expectError(t, c.CallGated(nil, call.tool, on(call.arguments)), "Not run")
			expectError(t, c.Call(call.tool, on(call.arguments)), "refused")
		}
		expect(t, c.CallGated(nil, "count", on(`"filter":{"eval":1}`)), `{"count":1}`)
	}
	if s.hash(t, database) != before {
		t.Error("the data changed")
	}
}

func testRules(t *testing.T, s *mongod, database string) {
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database)})
	p := &config.Policy{Allow: adaptertest.Rules(t, "insert_one rules.t *", "aggregate *"), Deny: adaptertest.Rules(t, "* rules.secrets *")}
	before := s.hash(t, database)
	expectError(t, c.CallGated(p, "insert_one", on(`"database":"other","document":{}`)), "Not run")
	expectError(t, c.CallGated(p, "aggregate", on(`"pipeline":[{"$out":"t2"}]`)), "Not run")
	expectError(t, c.CallGated(p, "aggregate", on(`"pipeline":[{"$unionWith":"secrets"}]`)), "deny rule")
	if s.hash(t, database) != before {
		t.Error("the data changed")
	}
	expect(t, c.CallGated(p, "insert_one", on(`"document":{"_id":0}`)), `{"insertedId":0}`)
}

func testStopping(t *testing.T, s *mongod, database string) {
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database), Mode: config.Write})
	for _, tool := range []string{"find", "count", "delete_many"} {
		expectError(t, c.Call(tool, on(slow+`,"timeout":0.3`)), "timed out after 300ms")
		mcptest.Eventually(t, tool+" times out on the server", func() bool { return !s.busy(t, database) })

		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan struct{})
		go func() { c.CallContext(ctx, tool, on(slow+`,"timeout":600`), false); close(done) }()
		mcptest.Eventually(t, tool+" starts", func() bool { return s.busy(t, database) })
		cancel()
		<-done
		mcptest.Eventually(t, tool+" is cancelled on the server", func() bool { return !s.busy(t, database) })
	}
	expect(t, c.Call("count", on("")), `{"count":3000}`)
}

func testTunnel(t *testing.T, s *mongod, database string) {
	sshd := sshserver.Start(t)
	c := adaptertest.Open(t, Kind, adapter.Options{DSN: s.dsn(database), SSH: sshserver.Proxied, Environ: sshd.Environ()})
	expectError(t, c.Call("find", on(`"filter":{"n":{"$in":1}}`)), "needs an array")
	expect(t, c.Call("count", on("")), `{"count":3000}`)
	if n := sshd.Connections(); n != 2 {
		t.Errorf("%d connections for one proxied login", n)
	}
	answer := make(chan adaptertest.Result)
	go func() { answer <- c.Call("find", on(slow+`,"timeout":600`)) }()
	mcptest.Eventually(t, "the query starts", func() bool { return s.busy(t, database) })
	sshd.Cut()
	expectError(t, <-answer, "ssh proxied")
	expect(t, c.Call("count", on("")), `{"count":3000}`)
	mcptest.Eventually(t, "the query ends", func() bool { return !s.busy(t, database) })
}

func testFailures(t *testing.T, s *mongod, database string) {
	sshd := sshserver.Start(t)
	closed := strings.Replace(s.dsn(database), s.addr, fmt.Sprint("127.0.0.1:", e2e.FreePort(t)), 1) + "&serverSelectionTimeoutMS=3000"
	for want, opts := range map[string]adapter.Options{
		"authSource=admin":             {DSN: strings.TrimSuffix(s.dsn(database), "?authSource=admin")},
		"check the dsn's hosts":        {DSN: closed},
		"reachable from `ssh direct`":  {DSN: closed, SSH: sshserver.Direct},
		"Host key verification failed": {DSN: s.dsn(database), SSH: sshserver.Stranger},
	} {
		opts.Environ = sshd.Environ()
		_, err := Kind.Open(t.Context(), opts)
		expectError(t, adaptertest.Result{IsError: true, Text: fmt.Sprint(err)}, want)
		t.Log(err)
	}
}

func TestReplicaSetIsDiscoveredThroughTheTunnel(t *testing.T) {
	t.Parallel()
	args := []string{"--replSet", "rs", "--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"}
	primary, secondary, sshd := start(t, args...), start(t, args...), sshserver.Start(t)
	primary.run(t, "admin", fmt.Sprintf(`{"replSetInitiate":{"_id":"rs","settings":{"electionTimeoutMillis":2000},
		"members":[{"_id":0,"host":%q},{"_id":1,"host":%q,"priority":0,"votes":0}]}}`, primary.addr, secondary.addr))
	mcptest.Eventually(t, "the set forms", func() bool {
		return secondary.run(t, "admin", `{"hello":1}`).Lookup("primary").Type == bson.TypeString &&
			primary.run(t, "admin", `{"hello":1}`).Lookup("isWritablePrimary").Boolean()
	})
	c := adaptertest.Open(t, Kind, adapter.Options{
		DSN: "mongodb://" + secondary.addr + "/shop", Mode: config.Write, SSH: sshserver.Direct, Environ: sshd.Environ(),
	})
	expect(t, c.Call("insert_one", on(`"document":{"_id":1}`)), `{"insertedId":1}`)
	expect(t, c.Call("find", on("")), `{"documents":[{"_id":1}],"count":1}`)
	if target := "target " + strings.Replace(primary.addr, ":", " port ", 1); !strings.Contains(sshd.Log(), target) {
		t.Errorf("sshd's log has no %q", target)
	}
}
