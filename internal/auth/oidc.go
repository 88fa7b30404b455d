package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"mcplug/internal/config"
	"mcplug/internal/printable"
)

const (
	maxJWT = 32 << 10
	// A verified token is remembered for verifiedFor, among at most maxVerified.
	verifiedFor = 5 * time.Minute
	maxVerified = 1024
	// streamOvertime is how long a request may run after its token has expired:
	// enough for a long call, while a stream must be opened anew.
	streamOvertime = time.Hour
)

// An oidcVerifier admits the tokens that a provider signed for allowed people.
type oidcVerifier struct {
	auth config.Auth
	keys *providerKeys

	mu       sync.RWMutex
	verified map[string]verified
}

type verified struct {
	pass     pass
	audience []string
	recheck  time.Time
}

func newOIDCVerifier(a config.Auth) *oidcVerifier {
	return &oidcVerifier{auth: a, keys: newProviderKeys(a), verified: map[string]verified{}}
}

// verify judges a token at the URL that ends in private; "" is the all-in-one URL.
func (o *oidcVerifier) verify(ctx context.Context, raw, private string) (pass, error) {
	if len(raw) > maxJWT {
		return pass{}, invalidToken(fmt.Sprintf("the token is longer than %d bytes", maxJWT))
	}
	o.mu.RLock()
	known := o.verified[raw]
	o.mu.RUnlock()
	if time.Now().Before(known.recheck) && o.meantFor(known.audience, private) {
		return known.pass, nil
	}

	token, err := o.parse(ctx, raw)
	if err != nil {
		return pass{}, err
	}
	if !o.meantFor(token.Audience, private) {
		return pass{}, invalidToken(fmt.Sprintf("the token's audience must be %s, and is %q", o.auth.Audience, token.Audience))
	}
	caller, err := o.allowed(token)
	if err != nil {
		return pass{}, err
	}

	known = verified{
		pass:     pass{caller: caller, until: token.Expiry.Add(streamOvertime)},
		audience: token.Audience,
		recheck:  time.Now().Add(min(verifiedFor, time.Until(token.Expiry))),
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.verified) >= maxVerified {
		clear(o.verified)
	}
	o.verified[raw] = known
	return known.pass, nil
}

// parse checks a token's signature, issuer and times.
func (o *oidcVerifier) parse(ctx context.Context, raw string) (*oidc.IDToken, error) {
	keys := &keyLookup{keys: o.keys}
	token, err := oidc.NewVerifier(o.auth.Issuer, keys, &oidc.Config{
		SkipClientIDCheck: true, // see meantFor
		SupportedSigningAlgs: []string{
			oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512,
			oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
		},
	}).Verify(ctx, raw)
	if keys.unreachable != nil {
		return nil, fmt.Errorf("get the signing keys of %s: %w; check server.auth.issuer and jwks_url", o.auth.Issuer, keys.unreachable)
	} else if err != nil {
		return nil, invalidToken(err.Error())
	}
	return token, nil
}

// meantFor reports whether a token is for this gateway, or for just this private
// URL of it, which is what a provider that follows RFC 8707 will have been asked for.
func (o *oidcVerifier) meantFor(audience []string, private string) bool {
	return slices.Contains(audience, o.auth.Audience) ||
		private != "" && slices.Contains(audience, strings.TrimSuffix(o.auth.Audience, "/")+"/"+private)
}

// allowed returns the token's holder if an allowlist names them.
func (o *oidcVerifier) allowed(token *oidc.IDToken) (Caller, error) {
	var claims struct {
		Email string `json:"email"`
		// Some providers write this as a string.
		Verified json.RawMessage `json:"email_verified"`
	}
	if err := token.Claims(&claims); err != nil || token.Subject == "" {
		return Caller{}, invalidToken("the token needs a sub claim, and its email claim must be text")
	}
	email := claims.Email
	if claims.Verified != nil && strings.Trim(string(claims.Verified), `"`) != "true" {
		email = ""
	}
	// Equal lengths keep Unicode's folding from taking the Kelvin sign for a k.
	sameEmail := func(allowed string) bool { return len(allowed) == len(email) && strings.EqualFold(allowed, email) }
	if slices.Contains(o.auth.AllowedSubjects, token.Subject) || email != "" && slices.ContainsFunc(o.auth.AllowedEmails, sameEmail) {
		return Caller{Principal: "oidc:" + token.Subject, Name: printable.Line(cmp.Or(email, token.Subject))}, nil
	}
	why := "the token has no verified email"
	if email != "" {
		why = email + " is not in allowed_emails"
	}
	return Caller{}, &refusal{http.StatusForbidden, "access_denied", fmt.Sprintf("subject %s is not in allowed_subjects, and %s; ask the gateway's owner", token.Subject, why)}
}
