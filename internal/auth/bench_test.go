package auth

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"mcplug/internal/config"
)

// BenchmarkRepeatCall measures all that the guard adds to a call.
func BenchmarkRepeatCall(b *testing.B) {
	run := func(name string, r *rig, target, token string) {
		long := time.Now().Add(-time.Hour)
		_ = os.Chtimes(r.guard.file.Path, long, long)
		req, w := httptest.NewRequest(http.MethodPost, target, nil), httptest.NewRecorder()
		req.Header.Set("Authorization", "Bearer "+token)
		h := r.guard.Handler(Site{URL: originOf(target), Public: req.TLS != nil}, func(http.ResponseWriter, *http.Request, Caller) {})
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				h.ServeHTTP(w, req)
			}
			if w.Body.Len() > 0 {
				b.Fatalf("refused: %.200s", w.Body)
			}
		})
	}
	r := newRig(b, config.Server{})
	run("open", r, allLocal, "")
	run("generated token", r, allPublic, r.token(""))
	run("private URL", r, r.urls("a").Local, "")
	run("signed in", r, allPublic, r.signIn(allPublic, r.token("")).access)
	run("token_env", newRig(b, withEnvToken(b, "s3cret")), allPublic, "s3cret")
	p, server := newIssuer(b)
	run("OIDC", newRig(b, server), allPublic, p.token(claims{"groups": strings.Repeat("x", 500)}))
}
