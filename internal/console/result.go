package console

import (
	"cmp"
	"encoding/base64"
	"html/template"
	"regexp"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// How much of a result is drawn.
const (
	maxBlocks = 100
	maxCells  = 10_000
	maxMedia  = 16 << 20
)

// A result is a tool's response, ready to draw.
type result struct {
	Failed bool
	MS     float64
	Blocks []block
	// More counts the blocks that are left out.
	More int
	// Table is set in place of Structured if the structured content is rows.
	Structured string
	Table      *table
	Raw        string
}

// A block is one piece of content.
type block struct {
	Caption, Text string
	Image, Audio  template.URL
}

type table struct {
	Columns []string
	Rows    [][]cell
	Total   int
	Note    string
}

// A cell's Kind is "number", "null" or "".
type cell struct{ Text, Kind string }

func newResult(response string, elapsed time.Duration) result {
	message := gjson.Parse(response)
	r := result{MS: elapsed.Seconds() * 1000, Raw: message.Raw, Failed: message.Get("result.isError").Bool()}
	if failure := message.Get("error"); failure.Exists() {
		r.Failed, r.Blocks = true, []block{{Caption: "Protocol error " + failure.Get("code").Raw, Text: failure.Get("message").Str}}
	}
	structured := message.Get("result.structuredContent")
	if r.Table = newTable(structured); r.Table == nil {
		r.Structured = structured.Raw
	}
	for _, content := range message.Get("result.content").Array() {
		switch b := newBlock(content); {
		case structured.Exists() && b.Text == structured.Raw: // the copy for clients that know only text
		case len(r.Blocks) < maxBlocks:
			r.Blocks = append(r.Blocks, b)
		default:
			r.More++
		}
	}
	return r
}

var mediaType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(image|audio)/[\w.+-]+$`) })

func newBlock(content gjson.Result) block {
	if resource := content.Get("resource"); resource.Exists() {
		content = resource
	}
	mime, data := content.Get("mimeType").Str, cmp.Or(content.Get("data").Str, content.Get("blob").Str)
	b := block{Caption: cmp.Or(content.Get("uri").Str, mime), Text: content.Get("text").Str}
	decoded, err := base64.StdEncoding.DecodeString(data)
	kind := mediaType().FindStringSubmatch(mime)
	switch {
	case content.Get("text").Exists():
	case data == "":
		b.Text = content.Raw // such as a link to a resource, which is never followed
	case err != nil:
		b.Text = "Its data is not base64."
	case kind == nil || len(decoded) > maxMedia:
		b.Text = count(len(decoded), "byte") + " of " + cmp.Or(mime, "data")
	case kind[1] == "image":
		b.Image = template.URL("data:" + mime + ";base64," + data)
	default:
		b.Audio = template.URL("data:" + mime + ";base64," + data)
	}
	return b
}

// newTable draws content that has "columns" and "rows", as the database adapters return.
func newTable(content gjson.Result) *table {
	columns, rows := content.Get("columns").Array(), content.Get("rows").Array()
	if len(columns) == 0 || len(columns) > maxCells || !content.Get("rows").IsArray() {
		return nil
	}
	t := &table{Total: len(rows), Note: content.Get("truncated").Str}
	for _, column := range columns {
		t.Columns = append(t.Columns, column.String())
	}
	for _, row := range rows[:min(len(rows), maxCells/len(columns))] {
		values := row.Array()
		if !row.IsArray() || len(values) != len(columns) {
			return nil
		}
		cells := make([]cell, len(values))
		for i, value := range values {
			switch cells[i].Text = value.Raw; value.Type {
			case gjson.String:
				cells[i].Text = value.Str
			case gjson.Number:
				cells[i].Kind = "number"
			case gjson.Null:
				cells[i].Kind = "null"
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}
