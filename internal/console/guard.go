package console

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
)

const (
	// keyHeader carries the key that every page and action needs.
	keyHeader = "X-Plug-Key"
	maxForm   = 10 << 20

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; " +
		"media-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// A guard admits the one browser that opened the link.
//
// A browser sends a cookie to every port of a host, so any other local web
// server that the owner visits could learn ours. The cookie therefore gets only
// an empty shell. Its script reads and acts with a key, which is handed over
// once and kept in storage that only this port can read.
type guard struct {
	port                string
	ticket, cookie, key string
	entered             atomic.Bool
}

func newGuard(addr net.Addr) *guard {
	_, port, _ := net.SplitHostPort(addr.String())
	return &guard{port: port, ticket: rand.Text(), cookie: rand.Text(), key: rand.Text()}
}

// link has the ticket in its fragment, where a link preview cannot spend it.
func (g *guard) link() string { return "http://127.0.0.1:" + g.port + "/enter#" + g.ticket }

func (g *guard) cookieName() string { return "plug-console-" + g.port }

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (g *guard) protect(next http.Handler) http.Handler {
	static := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Referrer-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		reading := r.Method == http.MethodGet || r.Method == http.MethodHead
		cookie, _ := r.Cookie(g.cookieName())
		admitted := cookie != nil && same(cookie.Value, g.cookie)
		key, scripted := r.Header[keyHeader]
		keyed := admitted && scripted && same(key[0], g.key)
		switch {
		case r.Host != "127.0.0.1:"+g.port && r.Host != "localhost:"+g.port:
			http.Error(w, "The console answers only at 127.0.0.1:"+g.port+".", http.StatusForbidden)
		case foreign(r, reading):
			http.Error(w, "The console takes no requests from other pages.", http.StatusForbidden)
		case reading && strings.HasPrefix(r.URL.Path, "/static/"):
			static.ServeHTTP(w, r)
		case r.URL.Path == "/enter" && reading:
			writePage(w, http.StatusOK, "door", true)
		case r.URL.Path == "/enter":
			g.enter(w, r)
		case r.URL.Path == "/" && reading:
			http.Redirect(w, r, "/servers", http.StatusSeeOther)
		case reading && admitted && !scripted:
			writePage(w, http.StatusOK, "shell", theme(r))
		case reading && !keyed:
			writePage(w, http.StatusUnauthorized, "door", false)
		case !keyed:
			http.Error(w, "This browser is not signed in to the console. Run plug ui for a new link.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// foreign reports whether another page made the request. One may link here, and no more.
func foreign(r *http.Request, reading bool) bool {
	if origin := r.Header.Get("Origin"); origin != "" || !reading {
		return origin != "http://"+r.Host
	}
	return strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (g *guard) enter(w http.ResponseWriter, r *http.Request) {
	if fromAnotherUser(r, g.port) {
		http.Error(w, "This link opens only in a browser of the user who ran plug ui.", http.StatusForbidden)
		return
	}
	if !same(r.PostFormValue("ticket"), g.ticket) || g.entered.Swap(true) {
		http.Error(w, "This link has been used.", http.StatusForbidden)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: g.cookieName(), Value: g.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, g.key)
}
