package sqlserver

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"
)

// The packet types of MS-TDS.
const (
	sqlBatch  = 1
	rpc       = 3
	reply     = 4
	attention = 6
	login     = 16
	prelogin  = 18
)

// The status bits of a DONE token.
const (
	doneMore      = 0x01
	doneError     = 0x02
	doneAttention = 0x20
)

var le = binary.LittleEndian

// A standIn speaks enough TDS for the real driver, and runs no SQL: it records
// each request, and answers as the test says.
type standIn struct {
	dsn string
	// answer returns the tokens for a request, or nil to leave it running.
	answer func(sql string) []byte
	// heard gets each request's text, and "attention".
	heard chan string
}

func newStandIn(t *testing.T, answer func(sql string) []byte) *standIn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &standIn{dsn: "sqlserver://sa:secret@" + listener.Addr().String() + "?encrypt=disable", answer: answer, heard: make(chan string, 100)}
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			wg.Go(func() { s.serve(conn) })
		}
	})
	// Waiting shows that the adapter closed every connection.
	t.Cleanup(func() { listener.Close(); wg.Wait() })
	return s
}

func (s *standIn) serve(conn net.Conn) {
	defer conn.Close()
	for {
		kind, body, err := readMessage(conn)
		if err != nil {
			return
		}
		var tokens []byte
		switch kind {
		case prelogin:
			tokens = []byte{1, 0, 6, 0, 1, 0xff, 2} // no encryption
		case login:
			tokens = append([]byte{0xad, 10, 0, 1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0}, done(0)...)
		case attention:
			s.heard <- "attention"
			tokens = done(doneAttention)
		case sqlBatch, rpc:
			sql := requestText(kind, body[le.Uint32(body):])
			s.heard <- sql
			if tokens = done(0); !strings.HasPrefix(sql, "SET ") && sql != rollback {
				tokens = s.answer(sql)
			}
		}
		for packet := range slices.Chunk(tokens, 4000) {
			header := []byte{reply, 0, 0, 0, 0, 0, 1, 0}
			if tokens = tokens[len(packet):]; len(tokens) == 0 {
				header[1] = 1 // the end of the message
			}
			binary.BigEndian.PutUint16(header[2:], uint16(8+len(packet)))
			_, _ = conn.Write(append(header, packet...))
		}
	}
}

func readMessage(r io.Reader) (kind byte, body []byte, err error) {
	for header := make([]byte, 8); header[1]&1 == 0; {
		if _, err := io.ReadFull(r, header); err != nil {
			return 0, nil, err
		}
		packet := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
		if _, err := io.ReadFull(r, packet); err != nil {
			return 0, nil, err
		}
		kind, body = header[0], append(body, packet...)
	}
	return kind, body, nil
}

// requestText is a batch's text; or for a call of sp_executesql, which is
// enough for texts in ASCII, the bytes of its arguments without their zeros.
func requestText(kind byte, body []byte) string {
	if kind == rpc {
		return "rpc " + string(bytes.ReplaceAll(body, []byte{0}, nil))
	}
	units := make([]uint16, len(body)/2)
	for i := range units {
		units[i] = le.Uint16(body[2*i:])
	}
	return strings.TrimSpace(string(utf16.Decode(units)))
}

func ucs2(s string) (b []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		b = le.AppendUint16(b, unit)
	}
	return b
}

func done(status byte) []byte { return append([]byte{0xfd, status}, make([]byte, 11)...) }

func failure(message string) []byte {
	body := slices.Concat([]byte{208, 0, 0, 0, 1, 16, byte(len(message)), 0}, ucs2(message), make([]byte, 6))
	return slices.Concat([]byte{0xaa, byte(len(body)), 0}, body, done(doneError))
}

// A cell is a column's TYPE_INFO and one value of it, as on the wire.
type cell struct{ info, value []byte }

func short(info []byte, value ...byte) cell {
	return cell{info, append([]byte{byte(len(value))}, value...)}
}

func bigint(n int64) cell { return short([]byte{0x26, 8}, le.AppendUint64(nil, uint64(n))...) }

func nvarchar(s string) cell {
	text := ucs2(s)
	return cell{[]byte{0xe7, 0x40, 0x1f, 9, 4, 0xd0, 0, 0x34}, append(le.AppendUint16(nil, uint16(len(text))), text...)}
}

// table is a result of count equal rows, whose columns are all named c.
func table(status byte, count int, cells ...cell) []byte {
	b, row := []byte{0x81, byte(len(cells)), 0}, []byte{0xd1}
	for _, c := range cells {
		b = slices.Concat(b, []byte{0, 0, 0, 0, 1, 0}, c.info, []byte{1, 'c', 0})
		row = append(row, c.value...)
	}
	return slices.Concat(b, bytes.Repeat(row, count), done(status))
}
