package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcplug/internal/config"
)

func TestExposure(t *testing.T) {
	for name, c := range map[string]struct {
		server config.Server
		status int
		origin string
	}{
		"loopback":                {config.Server{Transport: config.HTTP}, 200, "local"},
		"loopback beside ngrok":   {config.Server{}, 200, "local"},
		"loopback with bearer":    {config.Server{Auth: config.Auth{Mode: config.AuthBearer}}, 401, "local"},
		"every interface":         {config.Server{Transport: config.HTTP, Addr: ":8080"}, 401, "public"},
		"behind a proxy":          {config.Server{Transport: config.HTTP, PublicURL: publicOrigin}, 401, "public"},
		"every interface, chosen": {config.Server{Transport: config.HTTP, Addr: "0.0.0.0:8080", Auth: config.Auth{Mode: config.AuthNone}}, 200, "public"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.server)
			r.want("no token", r.do("POST", allLocal, ""), c.status)
			if got := r.want("token", r.call(allLocal, r.token("")), 200).get("Origin"); got != c.origin {
				t.Errorf("origin = %s, want %s", got, c.origin)
			}
		})
	}
}

func TestRoutes(t *testing.T) {
	r := newRig(t, config.Server{})
	private := r.urls("a").Local
	for target, status := range map[string]int{
		allLocal + "/": 200, allLocal + "?x=1": 200, private + "/": 200,
		allLocal + "x": 404, allLocal + "//": 404, allLocal + "/a": 404, private + "/x": 404, localOrigin + "/": 404,
		localOrigin + resourceMetadataPath: 404, localOrigin + authorizePath: 404,
		publicOrigin + "/metrics": 404, publicOrigin + resourceMetadataPath + "/mcp/guess": 404, publicOrigin + resourceMetadataPath + "x": 404,
	} {
		r.want(target, r.do("GET", target, ""), status)
	}
	atRoot := newRig(t, config.Server{Path: "/"})
	atRoot.want("root", atRoot.call(publicOrigin+"/", atRoot.signIn(publicOrigin+"/", atRoot.token("")).access), 200)
	atRoot.want("private under root", atRoot.call(atRoot.urls("a").Local, ""), 200)
}

func TestRefusesToStart(t *testing.T) {
	r := newRig(t, config.Server{})
	for want, server := range map[string]func() config.Server{
		"PLUG_TOKEN, which is empty": func() config.Server { return withEnvToken(t, " \n") },
		"line break":                 func() config.Server { return withEnvToken(t, "a\nb") },
		"whole path in server.path":  func() config.Server { return config.Server{Path: "/mcp", PublicURL: publicOrigin + "/plug"} },
	} {
		if _, err := New(Options{Server: server(), Store: r.store}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestTokenFromTheEnvironment(t *testing.T) {
	r := newRig(t, withEnvToken(t, "s3cret\n"))
	for header, status := range map[string]int{
		"Bearer s3cret": 200, "bearer  s3cret ": 200,
		"Bearer s3cre": 401, "Bearer s3cret2": 401, "Bearer ": 401, "s3cret": 401, "Basic s3cret": 401, "Bearer " + r.token(""): 401,
	} {
		r.want(header, r.do("POST", allLocal, "", "Authorization", header), status)
	}
	r.want("in the query", r.do("POST", allLocal+"?access_token=s3cret", ""), 401)
}

func TestEachCredentialOpensOneDoor(t *testing.T) {
	r := newRig(t, config.Server{Auth: config.Auth{Mode: config.AuthBearer}})
	a, b := r.urls("a"), r.urls("b")
	doors := map[string]string{"": allPublic, "a": a.Public, "b": b.Public}
	for owner, target := range doors {
		for kind, token := range map[string]string{"token": r.token(owner), "grant": r.signIn(target, r.token(owner)).access} {
			for endpoint, other := range doors {
				r.from = fmt.Sprintf("192.0.2.%d:1", len(kind+owner+endpoint)) // stay under the limit on guesses
				got := r.call(other, token)
				if admitted := got.Code == 200; admitted != (endpoint == owner) || admitted && got.get("Endpoint") != owner {
					t.Errorf("%s of %q at %q: %d %s", kind, owner, endpoint, got.Code, got.Body)
				}
			}
		}
	}
	r.from = "192.0.2.99:1"
	r.want("public URL alone", r.do("POST", a.Public, ""), 401)
	r.want("the URL's token as a bearer token", r.call(a.Public, path.Base(a.Public)), 401)
	r.want("a's token for a grant to all", r.begin("c", chatGPT, allPublic).allow(r.token("a")), 403)
	r.want("a's token for a grant to b", r.begin("c", chatGPT, b.Public).allow(r.token("a")), 403)
	r.want("the gateway's token, for a grant to a, at all", r.call(allPublic, r.signIn(a.Public, r.token("")).access), 401)
	if got := r.want("local URL alone", r.do("POST", a.Local, ""), 200); got.get("Endpoint") != "a" || got.get("Principal") == "" {
		t.Errorf("caller = %s", got.Body)
	}
	for _, secret := range []string{r.token(""), r.token("a"), path.Base(a.Local), path.Base(b.Local)} {
		if strings.Contains(r.log.String(), secret) || strings.Contains(fmt.Sprint(must(Grants(r.store))), secret) {
			t.Errorf("the log or the list of grants holds %s", secret)
		}
	}
}

// Each change is made as the command line makes it, through the store alone.
func TestWithdrawalBindsAtOnceAndEndsStreams(t *testing.T) {
	revoke := func(r *rig) { must(Revoke(r.store, must(Grants(r.store))[0].ID)) }
	rotate := func(endpoint string) func(*rig) { return func(r *rig) { must(RotateToken(r.store, endpoint)) } }
	rotateURL := func(r *rig) { must(RotateURLs(r.store, r.server, "a")) }
	token := func(r *rig) (string, string) { return allPublic, r.token("") }
	localURL := func(r *rig) (string, string) { return r.urls("a").Local, "" }
	ownToken := func(r *rig) (string, string) { return r.urls("a").Public, r.token("a") }
	granted := func(r *rig) (string, string) {
		return r.urls("a").Public, r.signIn(r.urls("a").Public, r.token("")).access
	}
	for name, c := range map[string]struct {
		enter  func(*rig) (target, token string)
		change func(*rig)
		status int
	}{
		"token rotated":             {token, rotate(""), 401},
		"URL rotated":               {localURL, rotateURL, 404},
		"public URL rotated":        {ownToken, rotateURL, 404},
		"endpoint's token rotated":  {ownToken, rotate("a"), 401},
		"grant revoked":             {granted, revoke, 401},
		"grant's gateway rotated":   {granted, rotate(""), 401},
		"grant's endpoint rotated":  {granted, rotate("a"), 401},
		"state deleted":             {token, func(r *rig) { os.Remove(r.guard.file.Path) }, 401},
		"state damaged":             {token, func(r *rig) { _ = os.WriteFile(r.guard.file.Path, []byte("{"), 0o600) }, 500},
		"another endpoint rotated":  {granted, rotate("b"), 200},
		"an endpoint's token, only": {token, rotate("a"), 200},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, config.Server{})
				target, token := c.enter(r)
				hangUp := make(chan struct{})
				r.mcp = func(_ http.ResponseWriter, req *http.Request, _ Caller) {
					if req.Method == http.MethodGet {
						select {
						case <-req.Context().Done():
						case <-hangUp:
						}
					}
				}
				ended := make(chan any, 1)
				go func() {
					defer func() { ended <- recover() }()
					r.do("GET", target, "", "Authorization", "Bearer "+token)
				}()
				time.Sleep(time.Minute + time.Millisecond)
				c.change(r)
				r.want("next call", r.call(target, token), c.status)
				time.Sleep(recheckEvery)
				close(hangUp)
				if aborted := <-ended != nil; aborted != (c.status != 200) {
					t.Errorf("stream aborted = %v", aborted)
				}
			})
		})
	}
}

func TestAChangeThatLeavesTheFileLookingTheSame(t *testing.T) {
	r := newRig(t, config.Server{})
	old, file := r.token(""), r.guard.file.Path
	// Times are coarse and inodes are reused; the future keeps a slow machine inside the window.
	stamp := time.Now().Add(2 * time.Second).Truncate(time.Second)
	_ = os.Chtimes(file, stamp, stamp)
	r.want("before", r.call(allPublic, old), 200)
	_ = os.WriteFile(file, []byte(strings.Replace(string(must(os.ReadFile(file))), old, strings.ToLower(old), 1)), 0o600)
	_ = os.Chtimes(file, stamp, stamp)
	r.want("after", r.call(allPublic, old), 401)
}

func TestProtect(t *testing.T) {
	r := newRig(t, config.Server{})
	h := r.guard.Protect(Site{URL: publicOrigin, Public: true}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for token, status := range map[string]int{r.token(""): 200, "": 401, r.token("a"): 401, r.signIn(allPublic, r.token("")).access: 403} {
		req, w := httptest.NewRequest(http.MethodGet, publicOrigin+"/metrics", nil), httptest.NewRecorder()
		req.Header.Set("Authorization", "Bearer "+token)
		h.ServeHTTP(w, req)
		r.want(token, reply{w}, status)
	}
}

func TestTunnelURLIsRemembered(t *testing.T) {
	r := newRig(t, config.Server{})
	r.server.NgrokURL = ""
	if err := RecordTunnel(r.store, "https://assigned.test"); err != nil || !strings.HasPrefix(r.urls("a").Public, "https://assigned.test/mcp/") {
		t.Errorf("URLs = %v, %v", r.urls("a"), err)
	}
}
