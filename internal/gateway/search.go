package gateway

import (
	"mcplug/internal/catalog"
	"mcplug/internal/search"
	"mcplug/internal/wire"
)

// search serves the two tools that stand in for an endpoint's list. It reports
// whether it has dealt with the request: call_tool is only unwrapped, and goes
// on as the call inside it.
func (r *request) search() (served bool) {
	if r.target != search.FindTools && r.target != search.CallTool {
		return false
	}
	if view := r.g.View(r.client.Endpoint); view == nil || !view.Scope.Search {
		return false
	}
	params := r.msg.Params()
	if r.target == search.CallTool {
		name, inner, err := search.ParseCall(arguments(params))
		if err != nil {
			r.failCall(err.Error())
			return true
		}
		params.Set("name", wire.Quote(name)).Set("arguments", inner)
		return false
	}
	query, limit, err := search.ParseFind(arguments(params))
	if err != nil {
		r.failCall(err.Error())
		return true
	}
	r.after(r.g.Supervisor.Listed(wire.Tools), func(view *View) {
		index, tools := view.index()
		var definitions [][]byte
		for _, i := range index.Find(query, limit) {
			definitions = append(definitions, tools[i].Definition)
		}
		found := wire.With("tools", wire.Array(definitions...)).Bytes()
		r.result(wire.TextResult(string(found)).Set("structuredContent", found))
	})
	return true
}

func (v *View) buildIndex() (*search.Index, []*catalog.Tool) {
	var docs []search.Doc
	var tools []*catalog.Tool
	for _, tool := range v.Tools {
		if tool.Hidden == "" {
			docs, tools = append(docs, search.Describe(tool.Exposed, tool.Definition)), append(tools, tool)
		}
	}
	return search.New(docs), tools
}
