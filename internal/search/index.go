// Package search finds tools by what they do, for clients that are given two
// tools in place of a long list.
package search

import (
	"math"
	"slices"
	"strings"
)

const (
	// The usual BM25 constants: how fast repeats stop counting, and how much length counts against a field.
	saturation = 1.2
	lengthNorm = 0.75
	// synonymWeight keeps the query's own words ahead of their synonyms.
	synonymWeight = 0.6

	// maxQuery and maxField are the bytes read of a query and of each field of a tool.
	maxQuery = 1 << 10
	maxField = 16 << 10
)

// A Doc is what can be searched of one tool.
type Doc struct {
	// Name is the exposed name, so that its prefix finds a server's tools.
	Name, Title, Description string
	// Parameters is the names of the tool's parameters, and ParameterText their descriptions.
	Parameters, ParameterText string
}

const fieldCount = 5

var fieldWeights = [fieldCount]float64{3, 2, 1, 0.5, 0.25}

func (d Doc) fields() [fieldCount]string {
	return [...]string{d.Name, d.Title, d.Description, d.Parameters, d.ParameterText}
}

type posting struct {
	doc   int32
	score float32
}

// An Index ranks a fixed list of tools by BM25F. It is safe for concurrent use.
type Index struct {
	size     int
	postings map[string][]posting
	byName   map[string]int32
}

// New indexes docs. It keeps only their names.
func New(docs []Doc) *Index {
	ix := &Index{size: len(docs), postings: map[string][]posting{}, byName: make(map[string]int32, len(docs))}
	// A field's length is taken in bytes, which are known before it is split.
	var total, filled [fieldCount]float64
	for _, doc := range docs {
		for f, text := range doc.fields() {
			total[f] += float64(min(len(text), maxField))
			filled[f] += float64(min(len(text), 1))
		}
	}
	for i, doc := range docs {
		ix.byName[doc.Name] = int32(i)
		for f, text := range doc.fields() {
			text = text[:min(len(text), maxField)]
			weight := fieldWeights[f] / (1 - lengthNorm + lengthNorm*float64(len(text))*filled[f]/total[f])
			for term := range terms(text) {
				ix.count(term, int32(i), float32(weight))
			}
		}
	}
	for _, list := range ix.postings {
		rarity := float32(math.Log(1 + (float64(len(docs)-len(list))+0.5)/(float64(len(list))+0.5)))
		for i, p := range list {
			list[i].score = rarity * p.score / (p.score + saturation)
		}
	}
	return ix
}

func (ix *Index) count(term string, doc int32, weight float32) {
	list := ix.postings[term]
	if n := len(list); n > 0 && list[n-1].doc == doc {
		list[n-1].score += weight
		return
	}
	ix.postings[term] = append(list, posting{doc, weight})
}

// Find returns the positions of at most limit docs that share a word with the
// query, best first. A query that is a tool's name finds that tool first.
func (ix *Index) Find(query string, limit int) []int {
	query = query[:min(len(query), maxQuery)]
	scores := make([]float32, ix.size)
	add := func(term string, weight float32) {
		for _, p := range ix.postings[term] {
			scores[p.doc] += weight * p.score
		}
	}
	asked := slices.Compact(slices.Sorted(terms(query)))
	for _, term := range asked {
		add(term, 1)
		for other := range terms(synonyms(term)) {
			if !slices.Contains(asked, other) {
				add(other, synonymWeight)
			}
		}
	}
	if doc, ok := ix.byName[strings.TrimSpace(query)]; ok {
		scores[doc] = math.MaxFloat32
	}
	return best(scores, limit)
}

// best returns the positions of the highest scores; the earlier wins a tie.
func best(scores []float32, limit int) []int {
	var top []int
	for doc, score := range scores {
		at := len(top)
		for at > 0 && scores[top[at-1]] < score {
			at--
		}
		if score > 0 && at < limit {
			top = slices.Insert(top[:min(len(top), limit-1)], at, doc)
		}
	}
	return top
}
