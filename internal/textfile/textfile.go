// Package textfile reads and rewrites files that people also edit by hand.
package textfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's bytes, or an error if there are more than maxMiB.
func Read(path string, maxMiB int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, path, maxMiB)
}

// ReadAll is [Read] for a stream, which errors call name.
func ReadAll(r io.Reader, name string, maxMiB int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(maxMiB)<<20+1))
	if err == nil && len(data) > maxMiB<<20 {
		return nil, fmt.Errorf("%s is larger than %d MiB; is it the right file?", name, maxMiB)
	}
	return data, err
}

// Decode returns a file's bytes as UTF-8 with no byte-order mark.
func Decode(data []byte) []byte {
	// The decoders replace what they cannot read, and do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// Revision names a file's bytes, so that a change made meanwhile can be noticed.
func Revision(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
