package mongodb

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"mcplug/internal/adapter"
	"mcplug/internal/config"
	"mcplug/internal/policy"
)

func judge(mode config.Mode, tool, arguments string) (policy.Subject, error) {
	m := &instance{mode: mode, maxRows: defaultMaxRows, database: "shop"}
	subjects, err := m.Judge(tool, []byte(on(arguments)))
	if err != nil {
		return policy.Subject{}, err
	}
	return subjects[0], nil
}

// on makes the arguments of a call on the collection "t".
func on(members string) string {
	return strings.TrimSuffix(`{"collection":"t",`+members, ",") + "}"
}

type call struct{ tool, arguments string }

const function = `{"$function":{"body":"function(){return true}","args":[],"lang":"js"}}`

// neverFree are the calls that no mode admits.
var neverFree = []call{
	{"find", `"filter":{"$where":"true"}`},
	{"find", `"filter":{"\u0024wh\u0065re":"true"}`},
	{"find", `"filter":{"$or":[{"n":1},{"$and":[{"$where":"true"}]}]}`},
	{"find", `"projection":{"x":` + function + `}`},
	{"count", `"filter":{"$expr":` + function + `}`},
	{"aggregate", `"pipeline":[{"$out":"t2"}]`},
	{"aggregate", `"pipeline":[{"$set":{"n":0}},{"$merge":{"into":"t"}}]`},
	{"aggregate", `"pipeline":[{"$group":{"_id":1,"x":{"$accumulator":{}}}}]`},
	{"aggregate", `"pipeline":[{"$lookup":{"from":"t","as":"x","pipeline":[{"$match":{"$expr":` + function + `}}]}}]`},
	{"aggregate", `"pipeline":[{"$facet":{"a":[{"$unionWith":{"coll":"t","pipeline":[{"$out":"t2"}]}}]}}]`},
	{"aggregate", `"pipeline":[{"$changeStream":{}}]`},
	{"aggregate", `"pipeline":[{"$OUT":"t2"}]`},
	{"update_many", `"filter":{"n":1},"update":[{"$set":{"x":` + function + `}}]`},
	{"update_many", `"filter":{"n":1},"update":{"$set":{"a.$[e]":1}},"array_filters":[{"$where":"true"}]`},
	{"delete_many", `"filter":{"n":1,"$where":"true"}`},
}

var noFilters = []string{
	`{}`, `{"$expr":true}`, `{"$expr":1}`, `{"$expr":{"$eq":[1,1]}}`, `{"$expr":{"$eq":["$n","$n"]}}`, `{"$expr":{"$ne":["$_id",null]}}`,
	`{"$expr":{"$gt":["$_id",null]}}`, `{"$expr":{"$eq":[{"$literal":"$n"},"$$NOW"]}}`, `{"$expr":{"$or":[true,{"$eq":["$n",1]}]}}`,
	`{"$and":[{}]}`, `{"$or":[{"n":1},{}]}`, `{"$nor":[{"$expr":false}]}`, `{"$comment":"x"}`, `{"$jsonSchema":{}}`, `{"$sampleRate":1}`,
	`{"_id":{"$exists":true}}`, `{"_id":{"$ne":null}}`, `{"_id":{"$nin":[0]}}`, `{"_id":{"$type":"objectId"}}`, `{"_id":{"$gte":{"$minKey":1}}}`,
	`{"n":{"$nin":[]}}`, `{"n":{"$not":{"$in":[]}}}`, `{"s":{"$regex":".*"}}`, `{"s":{"$regularExpression":{"pattern":"","options":""}}}`,
	`{"$or":[{"n":{"$exists":true}},{"n":{"$exists":false}}]}`, `{"$or":[{"n":1},{"n":{"$ne":1}}]}`,
}

func TestCodeAndWritingStagesAreNeverFree(t *testing.T) {
	for _, c := range neverFree {
		if s, err := judge(config.Full, c.tool, c.arguments); err != nil || s.Refusal == "" || !s.Writes || !s.Opaque {
			t.Errorf("%v: got %+v, %v", c, s, err)
		}
	}
}

func TestFilters(t *testing.T) {
	real := []string{
		`{"n":1}`, `{"_id":{"$oid":"65a000000000000000000001"}}`, `{"_id":{"$in":[1,2]}}`, `{"gone":null}`, `{"s":{"$ne":"done"}}`,
		`{"s":{"$exists":false}}`, `{"at":{"$lt":{"$date":"2020-01-01T00:00:00Z"}}}`, `{"s":{"$regex":"^tmp","$options":"i"}}`,
		`{"$or":[{"n":1},{"s":"a"}]}`, `{"$and":[{},{"n":1}]}`, `{"$expr":{"$gt":["$spent","$budget"]}}`, `{"a":{"b":1}}`, `{"a":[]}`,
	}
	for _, filter := range slices.Concat(real, noFilters) {
		for _, c := range []call{{"delete_many", `"filter":` + filter}, {"update_many", `"update":{"$inc":{"n":1}},"filter":` + filter}} {
			for mode, runs := range map[config.Mode]bool{config.ReadOnly: false, config.Write: slices.Contains(real, filter), config.Full: true} {
				if s, err := judge(mode, c.tool, c.arguments); err != nil || !s.Writes || (s.Refusal == "") != runs {
					t.Errorf("%s in %s: got %+v, %v", filter, mode, s, err)
				}
			}
		}
	}
}

func TestServersOwnDataNeedsFull(t *testing.T) {
	for mode, runs := range map[config.Mode]bool{config.Write: false, config.Full: true} {
		if s, err := judge(mode, "insert_one", `"database":"admin","document":{}`); err != nil || (s.Refusal == "") != runs {
			t.Errorf("%s: got %+v, %v", mode, s, err)
		}
	}
}

func TestSubject(t *testing.T) {
	s, _ := judge(config.ReadOnly, "find", `"timeout":5,"sort":{"b":1,"a":-1},"filter":{ "\u0065val": "$where" }`)
	if s.Text != `find shop.t {"filter":{"eval":"$where"},"sort":{"b":1,"a":-1}}` || s.Writes || s.Refusal != "" {
		t.Errorf("got %+v", s)
	}
	s, _ = judge(config.ReadOnly, "aggregate", `"pipeline":[{"$unionWith":"a b"},{"$lookup":{"from":{"db":"hr","coll":"pay"}}}]`)
	if !slices.Contains(s.Aliases, `find shop.a\x20b`) || !slices.Contains(s.Aliases, "find hr.pay {}") {
		t.Errorf("got %+v", s)
	}
}

func TestBadArguments(t *testing.T) {
	for c, want := range map[call]string{
		{"find", `"filter":{"n":1},"filter":{"$where":"true"}`}:    "duplicate",
		{"find", `"filter":{"$and":[],"\u0024and":[]}`}:            "duplicate",
		{"find", `"filter":{"$where\u0000":"true"}`}:               `argument "filter"`,
		{"find", `"filter":{"n":{"$numberInt":"1","$where":"1"}}`}: `argument "filter"`,
		{"find", `"filter":"{}"`}:                                  "must be an object",
		{"find", `"filter":{"_id":{"$oid":"x"}}`}:                  "write values such as",
		{"find", `"filter":{"n":9223372036854775808}`}:             "$numberDecimal",
		{"find", `"limit":-1`}:                                     "not negative",
		{"find", `"limit":1.5`}:                                    "whole number",
		{"find", `"timeout":30000`}:                                "in seconds",
		{"find", `"database":"a.b"`}:                               "list_databases",
		{"aggregate", `"pipeline":[[]]`}:                           "array of objects",
		{"delete_many", ``}:                                        `"filter" is missing`,
		{"delete_many", `"filter":null`}:                           `"filter" is missing`,
		{"delete_many", `"Filter":{"n":1}`}:                        `unknown argument "Filter"`,
		{"delete_many", `"filter":{"n":1},"limit":1`}:              `unknown argument "limit"`,
		{"drop", ``}: "unknown tool",
		{"find", `"filter":{"a":` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`}: "levels deep",
		{"find", `"filter":` + strings.Repeat(`{"a":`, 1e6)}:                                     "depth",
	} {
		if _, err := judge(config.Full, c.tool, c.arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80v: got %.300v, want %s", c, err, want)
		}
	}
}

const exact = `{"_id":{"$oid":"65a000000000000000000001"},"z":{"$numberLong":"9007199254740993"},"min":{"$numberLong":"-9223372036854775808"},` +
	`"y":{"$numberDecimal":"1234567890.12345678901234567890"},"2":2147483648,"1":1.0,"f":0.1,"nan":{"$numberDouble":"NaN"},` +
	`"at":{"$date":"2025-01-31T01:02:03.004Z"},"old":{"$date":{"$numberLong":"-1"}},"bin":{"$binary":{"base64":"AP8=","subType":"00"}},` +
	`"re":{"$regularExpression":{"pattern":"a\\d","options":"i"}},"s":"é<\"\n\u0000","eval":[null,true,{"b":[],"a":{}}]}`

func TestExtendedJSONIsExact(t *testing.T) {
	for text, want := range map[string]string{exact: exact, `[9007199254740993]`: `[{"$numberLong":"9007199254740993"}]`} {
		value, err := parseJSON(jsontext.Value(text))
		if got := string(appendJSON(nil, value, math.MaxInt)); err != nil || got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestDSN(t *testing.T) {
	dsn, database, err := readDSN(" mongodb://u:p%40@a:1,b:2/my%2Ddb?appName=@x@&tlsCAFile=ca%20.pem\n", "/etc")
	if err != nil || database != "my-db" || !strings.HasPrefix(dsn, "mongodb://u:p%40@a:1,b:2/my%2Ddb?appName=@x@&tlsCAFile=%") || !strings.HasSuffix(dsn, "ca%20.pem") {
		t.Errorf("got %s, %s, %v", dsn, database, err)
	}
	for _, form := range []string{
		"postgres://u:%s@127.0.0.1", "u:%s@127.0.0.1", "mongodb://u:a@%s@127.0.0.1", "mongodb://u:%s/%[1]s@127.0.0.1", "mongodb://u:%s?%[1]s@127.0.0.1",
		"mongodb://u:%s?%[1]s=%[1]s@127.0.0.1", "mongodb://u:%s%%z@127.0.0.1", "mongodb://u:%s:x@127.0.0.1", "mongodb://u:%s", "mongodb://u:%s@127.0.0.1:x",
		"mongodb://u:%s@127.0.0.1/?w=-1&ssl=maybe",
	} {
		if _, err := Kind.Open(t.Context(), adapter.Options{DSN: fmt.Sprintf(form, "hunter2")}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, c := range neverFree {
		f.Add(c.tool, c.arguments)
	}
	for _, filter := range append(noFilters, exact) {
		f.Add("delete_many", `"filter":`+filter)
	}
	f.Fuzz(func(t *testing.T, tool, arguments string) {
		s, err := judge(config.ReadOnly, tool, arguments)
		if err != nil {
			return
		}
		_, text, _ := strings.Cut(s.Text, " {")
		if !jsontext.Value("{" + text).IsValid() {
			t.Errorf("the subject is %s", s.Text)
		}
		for _, operator := range []string{"$where", "$function", "$accumulator", "$out", "$merge"} {
			if s.Refusal == "" && (strings.Contains(text, `{"`+operator+`":`) || strings.Contains(text, `,"`+operator+`":`)) {
				t.Errorf("%s runs", s.Text)
			}
		}
	})
}

func BenchmarkAppendJSON(b *testing.B) {
	value, err := parseJSON(jsontext.Value(`{"_id":{"$oid":"65a000000000000000000001"},"n":7,"s":"some text","f":1.5,"ok":true,"at":{"$date":"2025-01-31T01:02:03Z"}}`))
	if err != nil {
		b.Fatal(err)
	}
	var out []byte
	for b.Loop() {
		out = appendJSON(out[:0], value, maxBytes)
	}
}
