package mongodb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.mongodb.org/mongo-driver/v2/bson"

	"mcplug/internal/adapter"
	"mcplug/internal/config"
	"mcplug/internal/policy"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = 10 * time.Minute
	// maxArguments is the server's own limit on a document.
	maxArguments = 16 << 20
)

// A namespace is a database, and perhaps a collection in it.
type namespace struct{ database, collection string }

// String is one word, so that no name can pass for a shorter one in a rule.
func (n namespace) String() string {
	name := n.database
	if n.collection != "" {
		name += "." + n.collection
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r == '\\' || !unicode.IsPrint(r) }) {
		quoted := strconv.Quote(name)
		return strings.ReplaceAll(quoted[1:len(quoted)-1], " ", `\x20`)
	}
	return name
}

// internal reports whether the server keeps its users, views or replication there.
func (n namespace) internal() bool {
	return slices.Contains([]string{"admin", "config", "local"}, strings.ToLower(n.database)) || strings.HasPrefix(n.collection, "system.")
}

// A request is one call, checked and turned into BSON.
type request struct {
	tool *tool
	namespace
	// values holds the arguments that were given, by name.
	values  map[string]bson.RawValue
	limit   int
	timeout time.Duration
	survey
}

// document returns an argument that is an object, or an empty one in its absence.
func (r *request) document(name string) bson.Raw {
	if value, ok := r.values[name]; ok {
		return value.Value
	}
	return bson.Raw{5, 0, 0, 0, 0}
}

// documents returns an argument that is an array of objects.
func (r *request) documents(name string) bson.A {
	all := bson.A{}
	for _, e := range members(r.values[name]) {
		all = append(all, e.Value().Document())
	}
	return all
}

func (m *instance) read(name string, arguments []byte) (*request, error) {
	i := slices.IndexFunc(tools(), func(t tool) bool { return t.name == name })
	if i < 0 {
		return nil, fmt.Errorf("unknown tool %q", name)
	}
	if len(arguments) > maxArguments {
		return nil, fmt.Errorf("the arguments are larger than MongoDB's limit of %d MiB; send less in one call", maxArguments>>20)
	}
	var given map[string]jsontext.Value
	if err := adapter.Decode(arguments, &given); err != nil {
		return nil, err
	}
	r := &request{tool: &tools()[i], values: map[string]bson.RawValue{}}
	for _, p := range r.tool.parameters {
		text, ok := given[p.name]
		delete(given, p.name)
		if !ok || text.Kind() == 'n' {
			continue
		}
		value, err := parseJSON(text)
		if err == nil && !p.kind.holds(value) {
			err = errors.New("it must be " + p.kind.description)
		}
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", p.name, err)
		}
		r.values[p.name] = value
		if p.name != "document" { // which is stored, never evaluated
			r.visit(value)
		}
	}
	// A misspelt filter must not pass for an absent one.
	if len(given) > 0 {
		return nil, fmt.Errorf("unknown argument %.80q; see the tool's input schema", slices.Min(slices.Collect(maps.Keys(given))))
	}
	for _, p := range r.tool.parameters {
		if _, ok := r.values[p.name]; p.required && !ok {
			return nil, fmt.Errorf("argument %q is missing; it must be %s", p.name, p.kind.description)
		}
	}
	return r, m.settle(r)
}

// settle fills in the defaults.
func (m *instance) settle(r *request) error {
	if r.tool.name != "list_databases" {
		given, _ := r.values["database"].StringValueOK()
		if r.database = cmp.Or(given, m.database); r.database == "" || strings.ContainsAny(r.database, "./\\ \"\x00") {
			return errors.New(`give a "database" by its name; list_databases shows them`)
		}
	}
	r.collection, _ = r.values["collection"].StringValueOK()
	limit, _ := r.values["limit"].AsInt64OK()
	r.limit = int(min(cmp.Or(limit, math.MaxInt32), int64(m.maxRows)))
	seconds, _ := r.values["timeout"].AsFloat64OK()
	if seconds > maxTimeout.Seconds() {
		return fmt.Errorf("timeout is in seconds, and at most %.0f", maxTimeout.Seconds())
	}
	r.timeout = cmp.Or(time.Duration(seconds*float64(time.Second)), defaultTimeout)
	return nil
}

func (m *instance) Judge(tool string, arguments []byte) ([]policy.Subject, error) {
	r, err := m.read(tool, arguments)
	if err != nil {
		return nil, err
	}
	return m.subjects(r), nil
}

// subjects describes a request as, say, `find shop.orders {"filter":{"paid":false}}`.
func (m *instance) subjects(r *request) []policy.Subject {
	head := strings.TrimSpace(fmt.Sprint(r.tool.name, " ", r.namespace))
	text := []byte(head + " {")
	for _, p := range r.tool.parameters {
		if value, ok := r.values[p.name]; ok && p.name != "database" && p.name != "collection" && p.name != "timeout" {
			text = append(appendJSON(append(appendString(text, p.name), ':'), value, math.MaxInt), ',')
		}
	}
	s := policy.Subject{Text: strings.TrimSuffix(string(text), ",") + "}", Aliases: []string{head}, Writes: r.tool.effect != reads}
	// A rule against reading a collection also covers a stage that names it.
	for _, other := range r.others {
		other.database = cmp.Or(other.database, r.database)
		for _, tool := range []string{"find ", "aggregate "} {
			s.Aliases = append(s.Aliases, tool+other.String(), tool+other.String()+" {}")
		}
	}

	switch {
	case r.refusal != "":
		// What this does is not in the text that a rule's wildcard was written for.
		s.Refusal, s.Writes, s.Opaque = r.refusal, true, true
	case !s.Writes || m.mode == config.Full:
	case r.tool.effect == changes && !narrows(r.values["filter"], false):
		s.Refusal = "the filter does not pick documents by their fields, so " + r.tool.name + " may change them all"
	case r.internal():
		s.Refusal = fmt.Sprintf("%s holds the server's own data", r.namespace)
	case m.mode != config.Write:
		s.Refusal = r.tool.name + " writes, and the mode is read-only"
	}
	return []policy.Subject{s}
}
