package auth

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"mcplug/internal/auth/oauthclient"
)

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Parse(pageSource))
})

type page struct {
	Nonce, Gateway, Problem string
	// Client is nil on a page that only reports a problem.
	Client             *oauthclient.Client
	Callback           oauthclient.Callback
	Endpoint, TokenEnv string
}

// showPage renders the request, if there is one to answer, and what went wrong, if anything did.
func (s *site) showPage(w http.ResponseWriter, req *request, problem *refusal) error {
	p, status := page{Nonce: rand.Text(), Gateway: s.server.Name, TokenEnv: s.server.Auth.TokenEnv}, http.StatusOK
	if req != nil {
		p.Client, p.Callback, p.Endpoint = &req.client, req.callback, req.endpoint
	}
	if problem != nil {
		p.Problem, status = strings.ToUpper(problem.Description[:1])+problem.Description[1:]+".", problem.Status
	}
	var body bytes.Buffer
	if err := pageTemplate().Execute(&body, p); err != nil {
		return err
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Cache-Control", "no-store")
	// There is no form-action, because Chromium applies it to the redirect to the client.
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'nonce-"+p.Nonce+"'; img-src data:; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	// The URL may hold a private one. With no-referrer, the form would post "Origin: null".
	h.Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // fails only if the browser has gone
	return nil
}
