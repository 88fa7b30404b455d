package sqlite

import (
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// authorize lets a statement read and change rows, and nothing else. On a read
// it is the read-only open that stops the changes: virtual tables such as
// R-Tree compile their own INSERTs even to be read, as does EXPLAIN.
func authorize(_ *libc.TLS, _ uintptr, action int32, first, second, _, _ uintptr) int32 {
	allowed := false
	switch action {
	case lib.SQLITE_SELECT, lib.SQLITE_READ, lib.SQLITE_RECURSIVE,
		lib.SQLITE_INSERT, lib.SQLITE_UPDATE, lib.SQLITE_DELETE, lib.SQLITE_TRANSACTION:
		allowed = true
	case lib.SQLITE_FUNCTION:
		allowed = !strings.EqualFold(libc.GoString(second), "load_extension")
	case lib.SQLITE_PRAGMA:
		allowed = onlyReports(strings.ToLower(libc.GoString(first)), second != 0)
	}
	if allowed {
		return lib.SQLITE_OK
	}
	return lib.SQLITE_DENY
}

// onlyReports tells a pragma's question from its setting or its action.
func onlyReports(pragma string, hasArgument bool) bool {
	switch pragma {
	case "table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list",
		"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check":
		return true
	case "optimize", "wal_checkpoint", "incremental_vacuum", "shrink_memory":
		return false
	}
	return !hasArgument
}
