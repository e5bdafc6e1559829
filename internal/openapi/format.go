package openapi

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/packed"
)

// Format is a way to write the document.
type Format uint8

// The formats.
const (
	JSON Format = iota
	YAML
)

// newFrames gives the text before the tags, the paths and the schemas, and then the text after them.
func newFrames(serverURL string) [2]func() packed.Text {
	return [2]func() packed.Text{
		JSON: sync.OnceValue(func() packed.Text {
			return JSON.frame(serverURL, `{%s,"tags":[`, `],"paths":{`, `},"components":{%s,"schemas":{`, "}}}\n")
		}),
		YAML: sync.OnceValue(func() packed.Text {
			return YAML.frame(serverURL, "%stags:\n", "paths:\n", "components:\n%s  schemas:\n", "")
		}),
	}
}

func (f Format) frame(serverURL, tags, paths, schemas, end string) packed.Text {
	servers := &doc.Node{Kind: doc.List, Items: []*doc.Node{doc.NewMap().Add("url", doc.Text(serverURL))}}
	return packed.Text{
		packed.Plain(fmt.Appendf(nil, tags, f.entries(root().Without("tags", "paths", "components").With("servers", servers), 0))),
		packed.Plain([]byte(paths)),
		packed.Plain(fmt.Appendf(nil, schemas, f.entries(root().Get("components").Without("schemas"), 1))),
		packed.Plain([]byte(end)),
	}
}

// entries writes the insides of a map or a list that lies at this depth, to be joined with others.
func (f Format) entries(n *doc.Node, depth int) []byte {
	if f == JSON {
		text := n.AppendJSON(nil)
		return text[1 : len(text)-1]
	}
	if len(n.Fields) > 1 { // one at a time, since the encoder holds many times what it writes
		var text []byte
		for _, entry := range n.Fields {
			text = append(text, f.entries(doc.NewMap().Add(entry.Key, entry.Value), depth)...)
		}
		return text
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(yamlNode(n)); err != nil {
		panic(err) // any tree can be written
	}
	_ = encoder.Close() // it writes to memory
	var indented []byte
	for line := range bytes.Lines(text.Bytes()) {
		indented = append(append(indented, strings.Repeat("  ", depth)...), line...)
	}
	return indented
}

func (f Format) join(entries packed.Text) packed.Text {
	if f == YAML {
		return entries
	}
	joined, comma := entries[:1:1], packed.Plain([]byte(","))
	for _, next := range entries[1:] {
		joined = append(joined, comma, next)
	}
	return joined
}

func yamlNode(n *doc.Node) *yaml.Node {
	switch n.Kind {
	case doc.Map:
		y := &yaml.Node{Kind: yaml.MappingNode}
		for _, entry := range n.Fields {
			y.Content = append(y.Content, yamlText(entry.Key), yamlNode(entry.Value))
		}
		return y
	case doc.List:
		y := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items {
			y.Content = append(y.Content, yamlNode(item))
		}
		return y
	case doc.String:
		return yamlText(n.Text)
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(n.AppendJSON(nil))}
	}
}

// yamlText also quotes what only YAML 1.1 takes for something else, such as `on` and `1:30`.
func yamlText(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	if text == "" || text[0] <= '9' && text[0] != '/' && text[0] != '$' || strings.ContainsAny(text, "\n\u0085\u2028\u2029") ||
		slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "=", "<<"}, strings.ToLower(text)) {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}
