package auth

import (
	"crypto/rand"
	"maps"
	"slices"

	"mcplug/internal/state"
)

// tokenPrefix lets people and secret scanners tell what a token is.
const tokenPrefix = "mcplug_"

// A ledger is every credential of one config. It is one file so that replacing
// a token and ending the grants that rest on it is one step.
type ledger struct {
	// Tokens are bearer tokens by endpoint name; the gateway's own is under "".
	Tokens map[string]string `json:"tokens,omitempty"`
	// Paths are the last segments of private URLs, by endpoint name.
	Paths  map[string]string `json:"paths,omitempty"`
	Grants []grant           `json:"grants,omitempty"`
}

func ledgerFile(store *state.Store) state.File[ledger] {
	return state.File[ledger]{Path: store.Path("access.json"), Version: 1}
}

// Token returns the bearer token of an endpoint, or the gateway's generated one
// for "". It makes the token on first use.
func Token(store *state.Store, endpoint string) (string, error) {
	return credential(store, tokensOf, endpoint, tokenPrefix, false)
}

// RotateToken replaces a [Token] and ends the endpoint's grants; for "", all grants.
func RotateToken(store *state.Store, endpoint string) (string, error) {
	return credential(store, tokensOf, endpoint, tokenPrefix, true)
}

// Credentials returns the tokens and private paths made so far, for redaction.
func Credentials(store *state.Store) []string {
	l, _ := ledgerFile(store).Read() // a damaged file opens nothing
	return l.credentials()
}

func (l *ledger) credentials() []string {
	return slices.AppendSeq(slices.Collect(maps.Values(l.Tokens)), maps.Values(l.Paths))
}

func tokensOf(l *ledger) *map[string]string { return &l.Tokens }
func pathsOf(l *ledger) *map[string]string  { return &l.Paths }

func credential(store *state.Store, table func(*ledger) *map[string]string, endpoint, prefix string, rotate bool) (string, error) {
	file := ledgerFile(store)
	l, err := file.Read()
	if err == nil && (rotate || (*table(&l))[endpoint] == "") {
		l, err = file.Update(func(l *ledger) error {
			values := table(l)
			if *values == nil {
				*values = map[string]string{}
			}
			if rotate || (*values)[endpoint] == "" {
				(*values)[endpoint] = prefix + rand.Text()
			}
			if rotate {
				l.dropGrants(func(g grant) bool { return endpoint == "" || g.Endpoint == endpoint })
			}
			return nil
		})
	}
	if err != nil {
		return "", err
	}
	return (*table(&l))[endpoint], nil
}

func (l *ledger) dropGrants(drop func(grant) bool) { l.Grants = slices.DeleteFunc(l.Grants, drop) }

// grant returns the grant with this id, to be changed in place, or nil.
func (l *ledger) grant(id string) *grant {
	if i := slices.IndexFunc(l.Grants, func(g grant) bool { return g.ID == id }); i >= 0 {
		return &l.Grants[i]
	}
	return nil
}
