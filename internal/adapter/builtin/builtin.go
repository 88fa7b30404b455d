// Package builtin lists the adapters in this binary. A new one goes in [Kinds].
package builtin

import (
	"mcplug/internal/adapter"
	"mcplug/internal/adapter/mongodb"
	"mcplug/internal/adapter/sqldb/mysql"
	"mcplug/internal/adapter/sqldb/postgres"
	"mcplug/internal/adapter/sqldb/sqlite"
	"mcplug/internal/adapter/sqldb/sqlserver"
	"mcplug/internal/adapter/ssh"
	"mcplug/internal/config"
)

func init() { config.Adapters = names }

// Kinds returns every adapter, in the order in which to offer them.
func Kinds() []adapter.Kind {
	return []adapter.Kind{
		postgres.Dialect.Kind(),
		mysql.Dialect.Kind(),
		sqlite.Dialect.Kind(),
		sqlserver.Dialect.Kind(),
		mongodb.Kind,
		ssh.Kind,
	}
}

func names() (names []string) {
	for _, kind := range Kinds() {
		names = append(names, kind.Name)
	}
	return names
}

// Find returns the adapter that an entry's "adapter" key names.
func Find(name string) (adapter.Kind, bool) {
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind, true
		}
	}
	return adapter.Kind{}, false
}
