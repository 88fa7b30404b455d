// Package ngroktest stands in for ngrok's service on loopback, speaking its wire
// protocol to the real SDK.
package ngroktest

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.ngrok.com/muxado/v2"

	"mcplug/internal/config"
	"mcplug/internal/tunnel"
)

// Authtoken is the one that the stand-in accepts.
const Authtoken = "2standInAuthtoken_5fKq8ZrT1xW"

// The types of stream.
const (
	authStream muxado.StreamType = iota
	bindStream
	unbindStream
	proxyStream
)

// A Service is an agent ingress, and an edge that ends TLS and passes each
// connection down the tunnel.
type Service struct {
	// URL is the edge's, and the only one that an agent may ask for.
	URL string
	// CAFile holds the certificate of both listeners, and Client trusts it.
	CAFile string
	Client *http.Client
	// Mute, once set, leaves the agent's requests unanswered.
	Mute atomic.Bool

	ingress string

	mu       sync.Mutex
	sessions map[muxado.TypedStreamSession]bool
	bound    muxado.TypedStreamSession
}

// Start runs a stand-in until the test ends.
func Start(t testing.TB) *Service {
	t.Helper()
	// This server only lends its loopback certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	s := &Service{CAFile: filepath.Join(t.TempDir(), "ca.pem"), Client: lender.Client(), sessions: map[muxado.TypedStreamSession]bool{}}
	if err := os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	listen := func(serve func(net.Conn)) string {
		ln, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: lender.TLS.Certificates})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { ln.Close() })
		go func() {
			for c, err := ln.Accept(); err == nil; c, err = ln.Accept() {
				go serve(c)
			}
		}()
		return ln.Addr().String()
	}
	t.Cleanup(s.Drop)
	s.URL = "https://" + listen(s.serveVisitor)
	s.ingress = listen(s.serveAgent)
	return s
}

// Env is the environment, as NAME=value, that points plug at the stand-in.
func (s *Service) Env() []string {
	return []string{config.NgrokTokenEnv + "=" + Authtoken, tunnel.ConnectURLEnv + "=" + s.ingress, tunnel.ConnectCAsEnv + "=" + s.CAFile}
}

// Sessions counts the agents that are connected.
func (s *Service) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sessions)
}

// Drop cuts every agent's connection.
func (s *Service) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bound = nil
	for session := range s.sessions {
		session.Close()
	}
}

func (s *Service) serveAgent(c net.Conn) {
	// The wrapper answers the agent's heartbeats.
	session := muxado.NewHeartbeat(muxado.NewTypedStreamSession(muxado.Server(c, nil)), nil, nil)
	s.mu.Lock()
	s.sessions[session] = true
	s.mu.Unlock()
	for stream, err := session.AcceptTypedStream(); err == nil; stream, err = session.AcceptTypedStream() {
		var req request
		if json.NewDecoder(stream).Decode(&req) == nil && !s.Mute.Load() {
			_ = json.NewEncoder(stream).Encode(s.answer(session, stream.StreamType(), req))
			stream.Close()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session)
}

type request struct {
	Extra struct{ Authtoken string }
	Opts  struct{ URL string }
}

func (s *Service) answer(session muxado.TypedStreamSession, kind muxado.StreamType, req request) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case kind == authStream && req.Extra.Authtoken != Authtoken:
		return map[string]string{"Error": "The authtoken is not valid.\nYour authtoken: " + req.Extra.Authtoken + "\n\nERR_NGROK_105\n"}
	case kind == authStream && len(s.sessions) > 1 && s.bound != nil:
		return map[string]string{"Error": "The account of " + req.Extra.Authtoken + " is limited to 1 session.\n\nERR_NGROK_108\n"}
	case kind == authStream:
		return map[string]string{"Version": "3", "ClientId": "agent"}
	case kind == bindStream && req.Opts.URL != "" && req.Opts.URL != s.URL:
		return map[string]string{"Error": req.Opts.URL + " is reserved for another account.\n\nERR_NGROK_320\n"}
	case kind == bindStream:
		s.bound = session
		return map[string]string{"Id": "tunnel", "URL": s.URL, "Proto": "https"}
	case kind == unbindStream:
		s.bound = nil
	}
	return map[string]string{}
}

func (s *Service) serveVisitor(visitor net.Conn) {
	defer visitor.Close()
	s.mu.Lock()
	session := s.bound
	s.mu.Unlock()
	if session == nil {
		return
	}
	stream, err := session.OpenTypedStream(proxyStream)
	if err != nil {
		return
	}
	defer stream.Close()
	header, _ := json.Marshal(map[string]string{"Id": "tunnel", "ClientAddr": visitor.RemoteAddr().String(), "Proto": "https", "EdgeType": "3"})
	_, _ = stream.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...))
	go func() {
		_, _ = io.Copy(stream, visitor)
		stream.Close()
	}()
	_, _ = io.Copy(visitor, stream)
}
