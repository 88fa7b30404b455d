// Package mongodb is the built-in server for MongoDB.
package mongodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"mcplug/internal/adapter"
	"mcplug/internal/adapter/sshconn"
	"mcplug/internal/config"
)

const (
	defaultMaxRows = 1000
	connectTimeout = 10 * time.Second
	closeTimeout   = 2 * time.Second
	// Through a tunnel each connection is a process.
	maxConnections = 8
	idleTimeout    = 2 * time.Minute
	exampleDSN     = "mongodb://user:password@host:27017/database"
)

// Kind is the mongodb adapter.
var Kind = adapter.Kind{
	Name:    "mongodb",
	Title:   "MongoDB",
	Schemes: []string{"mongodb", "mongodb+srv"},
	Settings: []adapter.Setting{
		{Key: "dsn", Label: "Connection string", Placeholder: exampleDSN, Required: true, Secret: true},
		{Key: "ssh", Label: "SSH tunnel", Help: "[user@]host[:port], or an alias from ~/.ssh/config.", Placeholder: "bastion"},
		{
			Key: "policy.mode", Label: "Mode", Choices: []string{string(config.ReadOnly), string(config.Write), string(config.Full)},
			Help: "write admits inserts, and updates and deletes with a real filter; full admits them without one.",
		},
		{Key: "policy.maxRows", Label: "Most documents in a result", Placeholder: "1000", Number: true},
	},
	Open: open,
}

type instance struct {
	mode    config.Mode
	maxRows int
	// database is the connection string's, and may be empty.
	database string
	settings *options.ClientOptions
	client   *mongo.Client
	// tunnel is nil for a direct connection.
	tunnel *sshconn.Host
}

func open(ctx context.Context, opts adapter.Options) (adapter.Instance, error) {
	dsn, database, err := readDSN(opts.DSN, opts.Dir)
	if err != nil {
		return nil, err
	}
	m := &instance{mode: cmp.Or(opts.Mode, config.ReadOnly), maxRows: cmp.Or(opts.MaxRows, defaultMaxRows), database: database}
	// The connection string comes last, and so overrides these.
	m.settings = options.Client().SetAppName("mcplug").SetConnectTimeout(connectTimeout).SetServerSelectionTimeout(connectTimeout).
		SetMaxPoolSize(maxConnections).SetMaxConnIdleTime(idleTimeout).ApplyURI(dsn)
	m.settings.ReadPreference = cmp.Or(m.settings.ReadPreference, readpref.Primary())
	if opts.SSH != "" {
		if m.tunnel, err = sshconn.New(opts.SSH, opts); err != nil {
			return nil, err
		}
		// Members that the driver discovers are dialled this way too, by the names
		// that the replica set gives, which need resolve only on the far side.
		m.settings.SetDialer(m.tunnel)
	}
	if err := m.connect(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *instance) connect(ctx context.Context) (err error) {
	if err := m.settings.Validate(); err != nil {
		return fmt.Errorf("the dsn is unusable: %w; write it as %s", err, exampleDSN)
	}
	if err := m.login(ctx); err != nil {
		return err
	}
	if m.client, err = mongo.Connect(m.settings); err != nil {
		return fmt.Errorf("the dsn is unusable: %w", err)
	}
	// The driver's own timeouts do not cover a server that connects and then stalls.
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	return explain(m.client.Ping(ctx, m.settings.ReadPreference))
}

// login fails at once, with ssh's words, where the driver would keep trying.
func (m *instance) login(ctx context.Context) error {
	if m.tunnel == nil {
		return nil
	}
	return m.tunnel.Login(ctx)
}

func (m *instance) Close() error {
	if m.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = m.client.Disconnect(ctx) // fails only to say goodbye to a server that is gone
	}
	if m.tunnel != nil {
		return m.tunnel.Close()
	}
	return nil
}

// readDSN returns the connection string, with the files that it names found
// from dir, and its database. No error quotes it.
func readDSN(text, dir string) (dsn, database string, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if scheme != "mongodb" && scheme != "mongodb+srv" {
		return "", "", errors.New("the dsn is not a MongoDB connection string; write it as " + exampleDSN)
	}
	address, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(address, "/")
	// With a bare @, / or ? in it, part of a password would be taken for a host,
	// and so be looked up and shown.
	firstKey, _, _ := strings.Cut(query, "=")
	if database, err = url.PathUnescape(path); err != nil || strings.Count(authority, "@") > 1 || strings.Contains(path+firstKey, "@") {
		return "", "", errors.New("the dsn has a stray @, /, ? or %; in a password, write them as %40, %2F, %3F and %25")
	}
	dsn = scheme + "://" + authority + "/" + path
	if query == "" {
		return dsn, database, nil
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if file, err := url.PathUnescape(value); err == nil && strings.HasSuffix(strings.ToLower(key), "file") && !filepath.IsAbs(file) {
			pairs[i] = key + "=" + strings.ReplaceAll(url.QueryEscape(filepath.Join(dir, file)), "+", "%20")
		}
	}
	return dsn + "?" + strings.Join(pairs, "&"), database, nil
}

// explain adds the next step to the driver's commonest errors.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case unreachable(err):
		return fmt.Errorf("%w; check the dsn's hosts, and add directConnection=true if a replica set names members that cannot be reached", err)
	case strings.Contains(err.Error(), "AuthenticationFailed"):
		return errors.New("the server refused the login; check the dsn's user and password, and add authSource=admin if the user was made there")
	}
	return err
}

// unreachable reports whether no server was found to send a request to.
func unreachable(err error) bool {
	_, ok := errors.AsType[topology.ServerSelectionError](err)
	return ok
}
