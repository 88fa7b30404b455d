package rig

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// ResourceURI names a resource, when a size in bytes follows it.
const ResourceURI = "rig://text/"

// A Server answers with results that it has rendered before. Its tools text,
// image and rows, and its prompt text, take a size in bytes or rows; the tool
// progress reports that many times; echo returns its tag; and never does not answer.
type Server struct {
	Era Era
	// Tools is how many it lists, if that is more than those above.
	Tools int
	// Addr, unless empty, is where it serves HTTP in the place of stdio.
	Addr string
	// Ledger, unless empty, is a file to which echo first appends its tag.
	Ledger string

	ledger   *os.File
	rendered sync.Map
	bodies   sync.Pool
}

// Args are those with which [Serve] runs s.
func (s *Server) Args() []string {
	return []string{"-era", string(s.Era), "-tools", strconv.Itoa(s.Tools), "-addr", s.Addr, "-ledger", s.Ledger}
}

// Serve runs the server that args describe, until its input ends.
func Serve(args []string) (err error) {
	s := &Server{bodies: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
	flags := flag.NewFlagSet("serve", flag.ExitOnError)
	flags.StringVar((*string)(&s.Era), "era", "", "")
	flags.IntVar(&s.Tools, "tools", 0, "")
	flags.StringVar(&s.Addr, "addr", "", "")
	flags.StringVar(&s.Ledger, "ledger", "", "")
	_ = flags.Parse(args)
	if s.Ledger != "" {
		if s.ledger, err = os.OpenFile(s.Ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if s.Addr != "" {
		listener, err := net.Listen("tcp", s.Addr)
		if err != nil {
			return err
		}
		go http.Serve(listener, s) //nolint:errcheck // it ends with the process
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	}
	var frame []byte
	for in := newLines(os.Stdin); ; {
		line, err := in.next()
		if err != nil {
			return nil //nolint:nilerr // the client has left
		}
		id, member := s.answer(line, func(notification string) { _, _ = os.Stdout.WriteString(notification + "\n") })
		if member == "" {
			continue
		}
		if frame = fmt.Appendf(frame[:0], `{"jsonrpc":"2.0","id":%s,`, id); len(member) > 64<<10 {
			_, _ = os.Stdout.Write(frame)
			_, _ = os.Stdout.WriteString(member)
			frame, member = frame[:0], ""
		}
		frame = append(append(frame, member...), "}\n"...)
		_, _ = os.Stdout.Write(frame)
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body := s.bodies.Get().(*bytes.Buffer)
	defer s.bodies.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	streaming := false
	id, member := s.answer(body.Bytes(), func(notification string) {
		streaming = true
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", notification)
		w.(http.Flusher).Flush()
	})
	head := `{"jsonrpc":"2.0","id":` + id + `,`
	switch {
	case member == "":
		w.WriteHeader(http.StatusAccepted)
	case streaming:
		fmt.Fprintf(w, "data: %s%s}\n\n", head, member)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(head)+len(member)+1))
		for _, part := range []string{head, member, "}"} {
			_, _ = io.WriteString(w, part)
		}
	}
}

// answer returns a request's id, and its response's result or error member, or "" if none is due.
func (s *Server) answer(message []byte, notify func(string)) (id, member string) {
	get := func(path string) gjson.Result { return gjson.GetBytes(message, path) }
	id, method := get("id").Raw, get("method").Str
	if id == "" || method == "" {
		return "", ""
	}
	what := content{kind: method}
	switch method {
	case "tools/call":
		switch what.kind = get("params.name").Str; what.kind {
		case "never":
			return id, ""
		case "echo":
			tag := get("params.arguments.tag").Str
			if s.ledger != nil {
				_, _ = s.ledger.WriteString(tag + "\n")
			}
			return id, s.result(`"content":[{"type":"text","text":"` + tag + `"}]`)
		}
		fallthrough
	case "prompts/get":
		what.size = int(get("params.arguments.size").Int())
	case "resources/read":
		what.size, _ = strconv.Atoi(strings.TrimPrefix(get("params.uri").Str, ResourceURI))
	}
	if what.kind == "progress" {
		token := get("params._meta.progressToken").Raw
		for i := 1; i <= what.size && token != ""; i++ {
			notify(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":%d}}`, token, i, what.size))
		}
	}
	known, ok := s.rendered.Load(what)
	if !ok {
		known = s.render(what)
		s.rendered.Store(what, known)
	}
	return id, known.(string)
}

// A content is a method or a tool, and the size asked of it.
type content struct {
	kind string
	size int
}

func (s *Server) result(members string) string {
	if s.Era == Modern {
		return `"result":{"resultType":"complete",` + members + `}`
	}
	return `"result":{` + members + `}`
}

func (s *Server) cacheable(members string) string {
	if s.Era == Modern {
		members += `,"ttlMs":0,"cacheScope":"private"`
	}
	return s.result(members)
}

func (s *Server) render(c content) string {
	const capabilities = `"capabilities":{"tools":{},"prompts":{},"resources":{}}`
	switch c.kind {
	case "initialize":
		if s.Era != Modern {
			return s.result(`"protocolVersion":"` + string(Legacy) + `","serverInfo":` + self + `,` + capabilities)
		}
		return `"error":{"code":-32022,"message":"Unsupported protocol version","data":{"supported":["` + string(Modern) + `"],"requested":"` + string(Legacy) + `"}}`
	case "server/discover":
		if s.Era == Modern {
			return s.cacheable(`"supportedVersions":["` + string(Modern) + `"],"_meta":{"io.modelcontextprotocol/serverInfo":` + self + `},` + capabilities)
		}
	case "ping":
		return `"result":{}`
	case "tools/list":
		return s.cacheable(`"tools":[` + tools(s.Tools) + `]`)
	case "prompts/list":
		return s.cacheable(`"prompts":[{"name":"text","arguments":[{"name":"size"}]}]`)
	case "resources/list":
		return s.cacheable(`"resources":[]`)
	case "resources/templates/list":
		return s.cacheable(`"resourceTemplates":[{"name":"text","uriTemplate":"` + ResourceURI + `{size}"}]`)
	case "resources/read":
		return s.cacheable(`"contents":[{"uri":"` + ResourceURI + strconv.Itoa(c.size) + `","text":` + Text(c.size) + `}]`)
	case "prompts/get":
		return s.result(`"messages":[{"role":"user","content":{"type":"text","text":` + Text(c.size) + `}}]`)
	case "text", "progress":
		return s.result(`"content":[{"type":"text","text":` + Text(c.size) + `}]`)
	case "image":
		noise := make([]byte, c.size/4*3)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		return s.result(`"content":[{"type":"image","mimeType":"image/png","data":"` + base64.StdEncoding.EncodeToString(noise) + `"}]`)
	case "rows":
		rows := make([]string, c.size)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"order":%d,"customer":"Customer %d","total":%d.25,"paid":%t}`, i, i%997, i*7, i%3 > 0)
		}
		return s.result(`"content":[],"structuredContent":{"rows":[` + strings.Join(rows, ",") + `]}`)
	}
	return `"error":{"code":-32601,"message":"Method not found"}`
}

func tools(count int) string {
	list := []string{"text", "image", "rows", "progress", "echo", "never"}
	for len(list) < count {
		list = append(list, "tool"+strconv.Itoa(len(list)))
	}
	for i, name := range list {
		list[i] = `{"name":"` + name + `","description":"Returns as much ` + name + ` as is asked for. The answer is the same each time, and nothing is changed.",` +
			`"inputSchema":{"type":"object","properties":{"size":{"type":"integer","description":"How much to return"},"tag":{"type":"string"}}}}`
	}
	return strings.Join(list, ",")
}

// Text returns a JSON string of size bytes and two quotes, with escapes as often as source code has them.
func Text(size int) string {
	const line = `\tif count := len(items); count > limit {\n\t\treturn fmt.Errorf(\"%d items are too many\", count)\n\t}\n`
	return `"` + strings.Repeat(line, size/len(line)) + strings.Repeat("x", size%len(line)) + `"`
}
