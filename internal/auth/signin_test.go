package auth

import (
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/config"
	"mcplug/internal/state"
)

func TestDiscovery(t *testing.T) {
	r := newRig(t, config.Server{})
	for _, resource := range []string{allPublic, r.urls("a").Public} {
		challenge := r.want("first call", r.do("POST", resource+"/", ""), 401).Header().Get("WWW-Authenticate")
		document := strings.TrimSuffix(strings.TrimPrefix(challenge, `Bearer resource_metadata="`), `"`)
		if got := r.do("GET", document, ""); got.get("resource") != resource || got.get("authorization_servers.0") != publicOrigin {
			t.Errorf("%s leads to %s", challenge, got.Body)
		}
	}
	if got := r.do("GET", publicOrigin+resourceMetadataPath, ""); got.get("resource") != allPublic {
		t.Errorf("at the root: %s", got.Body)
	}
	metadata := r.do("GET", publicOrigin+serverMetadataPath, "")
	for key, want := range map[string]string{
		"issuer": publicOrigin, "registration_endpoint": publicOrigin + registerPath,
		"code_challenge_methods_supported": `["S256"]`, "token_endpoint_auth_methods_supported": `["none"]`, "scopes_supported": `["offline_access"]`,
		"client_id_metadata_document_supported": "true", "authorization_response_iss_parameter_supported": "true",
	} {
		if got := metadata.get(key); got != want {
			t.Errorf("%s = %s, want %s", key, got, want)
		}
	}
	if strings.Contains(metadata.Body.String(), "jwks_uri") {
		t.Error("the metadata names keys that there are not")
	}
	for path, want := range map[string]string{tokenPath: "*", serverMetadataPath: "*", authorizePath: "", "/mcp": ""} {
		if got := r.do("OPTIONS", publicOrigin+path, "").Header().Get("Access-Control-Allow-Origin"); got != want || r.guard.OpenToBrowsers(path) != (want != "") {
			t.Errorf("%s allows origin %q", path, got)
		}
	}
}

func TestPage(t *testing.T) {
	r := newRig(t, config.Server{})
	f := r.begin("<script>\u202eChatGPT", "https://elsewhere.test/cb?keep=1", allPublic)
	page := r.want("page", f.page(), 200)
	for _, want := range []string{`&lt;script&gt;\u202eChatGPT`, "Whoever controls elsewhere.test", "Every server"} {
		if !strings.Contains(page.Body.String(), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if csp := page.Header().Get("Content-Security-Policy"); !strings.Contains(csp, "frame-ancestors 'none'") || strings.Contains(csp, "form-action") {
		t.Errorf("CSP = %s", csp)
	}
	if known := r.begin("ChatGPT", chatGPT, r.urls("a").Public).page().Body.String(); strings.Contains(known, "Whoever controls") || !strings.Contains(known, "plug token a") {
		t.Errorf("the page for a known client and an endpoint: %s", known)
	}
	if wrong := r.want("wrong token", f.allow("mistyped"), 403).Body.String(); !strings.Contains(wrong, "<form") || strings.Contains(wrong+r.log.String(), "mistyped") {
		t.Errorf("after a wrong token: %s", wrong)
	}
	allowed := r.want("pasted with a space", f.allow(r.token("")+" "), 303)
	if allowed.sentBack("iss") != publicOrigin || allowed.sentBack("state") != "a b&c" || allowed.sentBack("keep") != "1" {
		t.Errorf("sent back to %s", allowed.Header().Get("Location"))
	}
	if denied := f.post(f.link(), url.Values{"deny": {"1"}, "token": {r.token("")}}); denied.sentBack("error") != "access_denied" || denied.sentBack("code") != "" {
		t.Errorf("sent back to %s", denied.Header().Get("Location"))
	}
}

func TestBadAuthorizationRequests(t *testing.T) {
	r := newRig(t, config.Server{})
	// An empty code means that the browser must stay on our page.
	for _, c := range []struct{ name, value, code string }{
		{"client_id", "unknown", ""},
		{"redirect_uri", "https://claude.ai/api/mcp/auth_callback", ""},
		{"state", strings.Repeat("x", maxQuery), ""},
		{"response_type", "token", "unsupported_response_type"},
		{"code_challenge", "", "invalid_request"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"resource", "https://other.test/mcp", "invalid_target"},
		{"resource", allPublic + "/rotated", "invalid_target"},
	} {
		for callback, want := range map[string]string{chatGPT: c.code, "https://elsewhere.test/cb": ""} {
			f := r.begin("c", callback, allPublic)
			f.query.Set(c.name, c.value)
			if got := f.allow(r.token("")); got.sentBack("error") != want || want == "" && got.Code != 400 {
				t.Errorf("%s=%.30s for %s: %d %s", c.name, c.value, callback, got.Code, got.Header().Get("Location"))
			}
		}
	}
}

func TestWhatClientsMayLeaveOut(t *testing.T) {
	r := newRig(t, config.Server{})
	for _, resource := range []string{"", publicOrigin, publicOrigin + "/", allPublic + "/", "https://PLUG.test:443/mcp"} {
		f := r.begin("", chatGPT, resource)
		f.query.Del("redirect_uri")
		r.want(resource, r.call(allPublic, f.redeem(f.allow(r.token("")).sentBack("code")).get("access_token")), 200)
	}
}

func TestRefusals(t *testing.T) {
	fresh := func(s session) string { return s.allow(s.token("")).sentBack("code") }
	for name, c := range map[string]struct {
		try  func(s session) reply
		want string
		// ends says that the first session's grant is gone afterwards.
		ends bool
	}{
		"wrong audience: another URL":  {try: func(s session) reply { return s.call(s.urls("a").Public, s.access) }, want: "invalid_token"},
		"wrong audience: another site": {try: func(s session) reply { return s.call("https://other.test/mcp", s.access) }, want: "invalid_token"},
		"expired access token": {try: func(s session) reply {
			time.Sleep(accessLife)
			return s.call(allPublic, s.access)
		}, want: "invalid_token"},
		"altered access token":          {try: func(s session) reply { return s.call(allPublic, s.access[1:]+"A") }, want: "invalid_token"},
		"refresh token as access token": {try: func(s session) reply { return s.call(allPublic, s.refreshToken) }, want: "invalid_token"},
		"code as access token":          {try: func(s session) reply { return s.call(allPublic, fresh(s)) }, want: "invalid_token"},
		"client id as access token":     {try: func(s session) reply { return s.call(allPublic, s.query.Get("client_id")) }, want: "invalid_token"},
		"access token as refresh token": {try: func(s session) reply { return s.refresh(s.access) }, want: "invalid_grant"},
		"code as refresh token":         {try: func(s session) reply { return s.refresh(fresh(s)) }, want: "invalid_grant"},
		"reused code":                   {try: func(s session) reply { return s.redeem(s.code) }, want: "invalid_grant", ends: true},
		"reused code, no verifier":      {try: func(s session) reply { return s.redeem(s.code, "code_verifier", "") }, want: "invalid_grant"},
		"wrong verifier":                {try: func(s session) reply { return s.redeem(fresh(s), "code_verifier", verifier+"x") }, want: "invalid_grant"},
		"changed redirect":              {try: func(s session) reply { return s.redeem(fresh(s), "redirect_uri", chatGPT+"x") }, want: "invalid_grant"},
		"another client's code":         {try: func(s session) reply { return s.begin("c", chatGPT, allPublic).redeem(fresh(s)) }, want: "invalid_grant"},
		"another client's refresh":      {try: func(s session) reply { return s.refresh(s.refreshToken, "client_id", "") }, want: "invalid_grant"},
		"changed resource":              {try: func(s session) reply { return s.refresh(s.refreshToken, "resource", s.urls("a").Public) }, want: "invalid_target"},
		"password grant":                {try: func(s session) reply { return s.exchange("grant_type", "password") }, want: "unsupported_grant_type"},
		"huge form":                     {try: func(s session) reply { return s.refresh(strings.Repeat("x", maxBody)) }, want: "invalid_request"},
		"expired code": {try: func(s session) reply {
			code := fresh(s)
			time.Sleep(codeLife + time.Second)
			return s.redeem(code)
		}, want: "invalid_grant"},
		"refresh token reused after the grace": {try: func(s session) reply {
			s.refresh(s.refreshToken)
			time.Sleep(refreshGrace + time.Second)
			return s.refresh(s.refreshToken)
		}, want: "invalid_grant", ends: true},
		"idle grant": {try: func(s session) reply {
			time.Sleep(grantIdle + time.Second)
			return s.refresh(s.refreshToken)
		}, want: "invalid_grant", ends: true},
		"revoked by its client": {try: func(s session) reply {
			for range 2 {
				s.want("revoke", s.post(publicOrigin+revokePath, url.Values{"token": {s.refreshToken}}), 200)
			}
			return s.call(allPublic, s.access)
		}, want: "invalid_token", ends: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, config.Server{})
				s := r.signIn(allPublic, r.token(""))
				r.want("before", r.call(allPublic, s.access), 200)
				if got := c.try(s); got.get("error") != c.want || (got.Code == 401) != (c.want == "invalid_token") {
					t.Errorf("got %d %s, want %s", got.Code, got.Body, c.want)
				}
				if ended := len(must(Grants(r.store))) == 0; ended != c.ends {
					t.Errorf("grant ended = %v", ended)
				}
			})
		})
	}
}

func TestRefreshingAtOnce(t *testing.T) {
	r := newRig(t, config.Server{})
	s := r.signIn(allPublic, r.token(""))
	answers := make([]reply, 4)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = s.refresh(s.refreshToken) })
	}
	all.Wait()
	for _, answer := range answers {
		r.want("its access token", r.call(allPublic, answer.get("access_token")), 200)
		r.want("its refresh token", s.refresh(answer.get("refresh_token")), 200)
	}
	r.want("a straggler, two rotations behind", s.refresh(s.refreshToken), 200)
}

func TestRefreshingKeepsAGrantAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Server{})
		s := r.signIn(allPublic, r.token(""))
		for range 2 * maxGraced {
			time.Sleep(grantIdle / 2)
			s.refreshToken = r.want("refresh", s.refresh(s.refreshToken), 200).get("refresh_token")
		}
		if kept := len(must(r.guard.file.Read()).Grants[0].Replaced); kept != maxGraced {
			t.Errorf("%d rotations are remembered", kept)
		}
	})
}

func TestGrantsSurviveARestartButNotANewToken(t *testing.T) {
	r := newRig(t, withEnvToken(t, "first"))
	s := r.signIn(allPublic, "first")
	r.restart()
	r.want("after a restart", r.call(allPublic, s.access), 200)
	for _, token := range []string{"second", "first"} {
		t.Setenv("PLUG_TOKEN", token)
		r.restart()
		r.want("access under "+token, r.call(allPublic, s.access), 401)
		r.want("refresh under "+token, s.refresh(s.refreshToken), 400)
	}
}

func TestStrangersStoreNothing(t *testing.T) {
	r := newRig(t, config.Server{})
	before := must(os.Stat(r.guard.file.Path))
	for range 200 {
		f := r.begin("stranger", chatGPT, allPublic)
		f.page()
		f.allow("guess")
		f.redeem("code")
	}
	if !state.Unchanged(before, must(os.Stat(r.guard.file.Path))) || len(must(os.ReadDir(r.store.Path()))) != 2 { // the ledger and its lock
		t.Error("the state directory changed")
	}
}

func TestOneEndpointCannotPushOutAnothersGrants(t *testing.T) {
	var l ledger
	for i := range 2 * maxGrants {
		g := Grant{ID: string(rune('a' + i)), Endpoint: strings.Repeat("a", min(i, 1)), Refreshed: time.Now().Add(time.Duration(i) * time.Second)}
		l.addGrant(grant{Grant: g, Generation: 1})
	}
	if len(l.Grants) != maxGrants+1 || l.grant("a") == nil || l.grant("b") != nil {
		t.Errorf("%d grants are left, starting with %v", len(l.Grants), l.Grants[:2])
	}
}
