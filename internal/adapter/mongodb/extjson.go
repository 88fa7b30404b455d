package mongodb

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"
)

const (
	// maxDepth is the server's own limit on a document.
	maxDepth = 100
	// maxSafeInteger is the last that a JavaScript client reads exactly.
	maxSafeInteger = 1<<53 - 1
)

// parseJSON reads one value of Extended JSON, relaxed or canonical.
func parseJSON(text jsontext.Value) (bson.RawValue, error) {
	for dec := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		token, err := dec.ReadToken()
		if err != nil {
			break // at the end; the arguments as a whole are valid JSON
		}
		if dec.StackDepth() > maxDepth {
			return bson.RawValue{}, fmt.Errorf("it nests more than %d levels deep", maxDepth)
		}
		if token.Kind() == '0' {
			// The driver would round such a number to a double without a word.
			if _, err := strconv.ParseInt(token.String(), 10, 64); errors.Is(err, strconv.ErrRange) && !bytes.ContainsAny([]byte(token.String()), ".eE") {
				return bson.RawValue{}, fmt.Errorf(`%.40s does not fit in 64 bits; write it as {"$numberDecimal": "…"}`, token)
			}
		}
	}
	var wrapper bson.Raw
	if err := bson.UnmarshalExtJSON(slices.Concat([]byte(`{"v":`), text, []byte("}")), false, &wrapper); err != nil {
		return bson.RawValue{}, fmt.Errorf(`%.200w; write values such as {"$oid": "…"} and {"$date": "2025-01-31T00:00:00Z"}`, err)
	}
	return wrapper.LookupErr("v")
}

// appendJSON writes relaxed Extended JSON, but for the integers that a client
// would round, which become {"$numberLong": …}. Once b is longer than limit it
// stops early, and b is then of no use.
func appendJSON(b []byte, value bson.RawValue, limit int) []byte {
	switch value.Type {
	case bson.TypeEmbeddedDocument, bson.TypeArray:
		brackets := "{}"
		if value.Type == bson.TypeArray {
			brackets = "[]"
		}
		b = append(b, brackets[0])
		for i, e := range members(value) {
			if len(b) > limit {
				return b
			}
			if i > 0 {
				b = append(b, ',')
			}
			if value.Type != bson.TypeArray {
				b = append(appendString(b, e.Key()), ':')
			}
			b = appendJSON(b, e.Value(), limit)
		}
		return append(b, brackets[1])
	case bson.TypeString:
		return appendString(b, value.StringValue())
	case bson.TypeInt32, bson.TypeInt64:
		n := value.AsInt64()
		if n > maxSafeInteger || n < -maxSafeInteger {
			return fmt.Appendf(b, `{"$numberLong":"%d"}`, n)
		}
		return strconv.AppendInt(b, n, 10)
	case bson.TypeObjectID:
		return append(hex.AppendEncode(append(b, `{"$oid":"`...), value.Value), `"}`...)
	}
	wrapped, err := bson.MarshalExtJSON(bson.D{{Key: "v", Value: value}}, false, false)
	if err != nil {
		return append(appendString(append(b, `{"$unreadable":`...), err.Error()), '}')
	}
	return append(b, wrapped[len(`{"v":`):len(wrapped)-1]...)
}

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // bad UTF-8 becomes U+FFFD
	return b
}

func document(raw bson.Raw) bson.RawValue {
	return bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: raw}
}
