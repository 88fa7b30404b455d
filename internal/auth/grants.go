package auth

import (
	"fmt"
	"slices"
	"time"

	"mcplug/internal/state"
)

const (
	codeLife   = 5 * time.Minute
	accessLife = time.Hour
	// grantIdle ends a grant whose client has stopped refreshing it.
	grantIdle = 90 * 24 * time.Hour
	// refreshGrace keeps a replaced refresh token good for a client whose
	// processes refresh at once, or that lost our answer.
	refreshGrace = time.Minute
	// maxGraced is how many replaced refresh tokens a grant remembers.
	maxGraced = 8
	// maxGrants is for each endpoint, so that one cannot push out another's.
	maxGrants = 100
)

// A Grant is one client's sign-in.
type Grant struct {
	ID string `json:"id"`
	// Client is the name that the client gave itself.
	Client string `json:"client"`
	// Callback is where the client had its code sent.
	Callback string `json:"callback"`
	// Origin and Endpoint name the one URL that the grant opens.
	Origin    string    `json:"origin"`
	Endpoint  string    `json:"endpoint,omitempty"`
	Created   time.Time `json:"created"`
	Refreshed time.Time `json:"refreshed"`
}

// A grant is a [Grant] as stored. It holds no token: those are sealed, and name it.
type grant struct {
	Grant
	// ClientID and Owner are fingerprints, of the client's id and of the
	// gateway's token when the grant was made.
	ClientID  string `json:"client_id"`
	Owner     string `json:"owner"`
	Challenge string `json:"challenge"`
	// Generation is that of the current refresh token; 0 until the code is redeemed.
	Generation int64 `json:"generation"`
	// Replaced holds when each of the latest generations ended, newest last.
	Replaced []time.Time `json:"replaced,omitempty"`
}

func (g grant) expired() bool {
	if g.Generation == 0 {
		return time.Since(g.Created) > codeLife
	}
	return time.Since(g.Refreshed) > grantIdle
}

// advance spends the refresh token of this generation, and reports whether it was good.
func (g *grant) advance(generation int64) bool {
	if behind := g.Generation - generation; behind != 0 {
		i := int64(len(g.Replaced)) - behind
		return behind > 0 && i >= 0 && time.Since(g.Replaced[i]) <= refreshGrace
	}
	g.Generation++
	g.Refreshed = time.Now().UTC()
	g.Replaced = append(g.Replaced[max(0, len(g.Replaced)-maxGraced+1):], g.Refreshed)
	return true
}

func (l *ledger) addGrant(added grant) {
	l.dropGrants(grant.expired)
	peers := slices.DeleteFunc(slices.Clone(l.Grants), func(g grant) bool { return g.Endpoint != added.Endpoint })
	if len(peers) >= maxGrants {
		l.dropGrant(slices.MinFunc(peers, func(a, b grant) int { return a.Refreshed.Compare(b.Refreshed) }).ID)
	}
	l.Grants = append(l.Grants, added)
}

func (l *ledger) dropGrant(id string) { l.dropGrants(func(g grant) bool { return g.ID == id }) }

// Grants lists the clients that are signed in, oldest first.
func Grants(store *state.Store) ([]Grant, error) {
	l, err := ledgerFile(store).Read()
	grants := []Grant{}
	for _, g := range l.Grants {
		if g.Generation > 0 && !g.expired() {
			grants = append(grants, g.Grant)
		}
	}
	return grants, err
}

// Revoke ends a grant and returns what it was.
func Revoke(store *state.Store, id string) (Grant, error) {
	var revoked Grant
	_, err := ledgerFile(store).Update(func(l *ledger) error {
		g := l.grant(id)
		if g == nil {
			return fmt.Errorf("no grant has the id %q; `plug grants` lists them", id)
		}
		revoked = g.Grant
		l.dropGrant(id)
		return nil
	})
	return revoked, err
}

// dropOrphanedGrants deletes the grants made under another token or key, so
// that they are not listed and do not come back with the old token.
func (g *Guard) dropOrphanedGrants() error {
	l, err := g.file.Read()
	if err != nil {
		return err
	}
	owner := g.owner(&l)
	if !slices.ContainsFunc(l.Grants, func(gr grant) bool { return gr.Owner != owner }) {
		return nil
	}
	g.log.Warn("the bearer token or the sealing key has changed; clients must sign in again")
	_, err = g.file.Update(func(l *ledger) error {
		owner := g.owner(l)
		l.dropGrants(func(gr grant) bool { return gr.Owner != owner })
		return nil
	})
	return err
}
