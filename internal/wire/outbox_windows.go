package wire

import "io"

func nonblockingWriter(io.Writer) func([]byte) int { return nil }
