package sqlclass

func unsupported(sql string) []Statement {
	return []Statement{{Text: trim(sql), Class: Unknown, Reason: "this dialect is not classified", Opaque: true}}
}

// MySQL refuses everything.
func MySQL(sql string) []Statement { return unsupported(sql) }

// SQLite refuses everything.
func SQLite(sql string) []Statement { return unsupported(sql) }

// SQLServer refuses everything.
func SQLServer(sql string) []Statement { return unsupported(sql) }
