package catalog

import (
	"slices"

	"mcplug/internal/wire"
)

// Why a tool is not listed.
const (
	Filtered  = "filtered out"
	NeedsTask = "it runs only as a task, and tasks are not relayed"
	Untrusted = "new or changed since it was pinned"
	Writes    = "it may write, and the endpoint is read-only"
)

// A Tool is one of a server's tools.
type Tool struct {
	Route
	// Exposed is the name that clients call it by, and Definition is as they get it.
	Exposed    string
	Definition []byte
	// Description is a JSON string, or nil.
	Description []byte
	ReadOnly    bool
	Mirrors     []wire.Mirror
	// Hidden is why the tool is not listed, or empty. One that is [Untrusted] or
	// [Writes] can still be found by name, so that a call is told why it is refused.
	Hidden string
}

func (s *Snapshot) addTools(sources []Source, scope Scope) {
	all := items(sources, wire.Tools, scope, scope.Bare)
	tools := make([]*Tool, len(all))
	// Names are settled among all servers, so that a tool has one name at every endpoint.
	var names []name
	for i, item := range all {
		source := sources[item.Source]
		if tools[i] = inspect(source, item); tools[i].Hidden == "" {
			names = append(names, prefixed(source.Entry, item.Name, scope.Bare).legal())
		}
	}
	exposed := distinct(names, scope.MaxName)

	var modern, legacy [][]byte
	erasDiffer, hasApp := false, make([]bool, len(sources))
	for i, tool := range tools {
		source, definition := sources[tool.Source], all[i].definition
		if tool.Hidden == "" {
			tool.Exposed, exposed = exposed[0], exposed[1:]
			tool.Hidden = hiddenIn(scope, source, tool)
		}
		if !scope.Holds(source.Entry.Name) {
			continue
		}
		s.Tools = append(s.Tools, tool)
		if tool.Hidden == "" || tool.Hidden == Untrusted || tool.Hidden == Writes {
			s.tools[tool.Exposed] = tool
		}
		if tool.Hidden != "" {
			continue
		}
		if s.exposeApp(tool.Source, definition) {
			hasApp[tool.Source] = true
		}
		tool.Definition = repair(rename(definition, "name", tool.Exposed)).Bytes()
		modern, legacy = append(modern, tool.Definition), append(legacy, tool.Definition)
		// Only the modern era allows an output that is not an object.
		if definition.Has("outputSchema") && definition.Child("outputSchema").String("type") != "object" {
			definition.Delete("outputSchema")
			legacy[len(legacy)-1], erasDiffer = definition.Bytes(), true
		}
	}
	// A server with no prefix may come to list any name.
	if !slices.ContainsFunc(sources, func(source Source) bool { return source.Entry.Prefix == "" }) {
		s.addOwnNames(hasApp)
	}
	s.lists[wire.Tools] = wire.Array(modern...)
	if s.legacyTools = s.lists[wire.Tools]; erasDiffer {
		s.legacyTools = wire.Array(legacy...)
	}
}

func inspect(source Source, item item) *Tool {
	tool := &Tool{Route: item.Route, Description: item.definition.Get("description"), ReadOnly: item.definition.Child("annotations").True("readOnlyHint")}
	var err error
	tool.Mirrors, err = wire.Mirrors(item.definition.Get("inputSchema"))
	switch {
	case !source.Entry.Tools.Admits(item.Name):
		tool.Hidden = Filtered
	case item.definition.Child("execution").String("taskSupport") == "required":
		tool.Hidden = NeedsTask
	case err != nil && source.Entry.Launch.URL != "" && source.Listing.Modern():
		tool.Hidden = err.Error() // Streamable HTTP, Schema Extension
	}
	return tool
}

func hiddenIn(scope Scope, source Source, tool *Tool) string {
	// A hash at the end of a name must not take it out of a pattern's reach.
	whole := prefixed(source.Entry, tool.Name, scope.Bare).legal().wanted
	_, excluded := scope.Tools.Exclude.Find(tool.Exposed)
	_, excludedWhole := scope.Tools.Exclude.Find(whole)
	switch {
	case excluded, excludedWhole, !scope.Tools.Admits(tool.Exposed) && !scope.Tools.Admits(whole):
		return Filtered
	case source.Withheld != nil && source.Withheld(tool.Name):
		return Untrusted
	case scope.ReadOnly && !tool.ReadOnly && source.Entry.Launch.Adapter == "": // an adapter judges each call
		return Writes
	}
	return ""
}

// addOwnNames lets an MCP App's page, which knows nothing of a prefix, call its
// server's listed tools, by each name that can mean only one.
func (s *Snapshot) addOwnNames(hasApp []bool) {
	claims := map[string][]*Tool{}
	for _, tool := range s.Tools {
		if hasApp[tool.Source] {
			claims[tool.Name] = append(claims[tool.Name], tool)
		}
	}
	for name, tools := range claims {
		if len(tools) == 1 && tools[0].Hidden == "" && s.tools[name] == nil {
			s.tools[name] = tools[0]
		}
	}
}

// exposeApp makes a tool name its MCP App by the URI that reads it, and reports whether it has one.
func (s *Snapshot) exposeApp(source int, definition *wire.Object) (has bool) {
	meta := definition.Child("_meta")
	for key, holder := range map[string]*wire.Object{"resourceUri": meta.Child("ui"), "ui/resourceUri": meta, "openai/outputTemplate": meta} {
		if uri := holder.String(key); uri != "" {
			exposed, routed := s.Expose(source, uri)
			if !routed {
				s.listed[uri] = append(s.listed[uri], source)
			}
			rename(holder, key, exposed)
			has = true
		}
	}
	return has
}
