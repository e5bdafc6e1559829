package doc

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	documentStart = regexp.MustCompile(`(?m)^---([ \t]|$)`)
	onlyComments  = regexp.MustCompile(`\A(\s|(?m:^(---|\.\.\.|%YAML.*))|#.*)*\z`)
)

// Files reads YAML files whose trees are all kept. It bounds what aliases add to them together.
type Files struct {
	excess int // values beyond those that the text so far could have spelled out
}

// Parse reads a file of any number of documents, and leaves out the empty ones. Lines are counted
// from first at the top of the file. The error is an *Error, and comes with the documents before it.
//
// The library's loader is given one document at a time. Given the file, it queues tokens past the
// start of the next document, and so beyond the bound on a document's cost.
func (f *Files) Parse(data []byte, first int) (documents []*Node, lines int, _ error) {
	text, err := decode(data)
	if err != nil {
		err.Pos.Line += first - 1
		return nil, err.Pos.Line - first + 1, err
	}
	text = lineEnds.Replace(text)
	lines = strings.Count(text, "\n") + 1
	start, top := 0, first
	for _, next := range append(documentStart.FindAllStringIndex(text, -1), []int{len(text)}) {
		part, offset := text[start:next[0]], first-1
		start, first = next[0], first+strings.Count(part, "\n")
		if onlyComments.MatchString(part) {
			continue
		}
		root, err := parseYAML(part)
		if err != nil {
			// Its text may name a line too, which must be one of the file.
			if _, again := parseYAML(strings.Repeat("\n", offset-top+1) + part); again != nil {
				err.Detail = again.Detail
			}
			err.Pos.Line = max(err.Pos.Line, 1) + offset
			return documents, lines, err
		}
		const bytesPerValue = 2
		if f.excess += max(0, root.Size()-len(part)/bytesPerValue); f.excess > maxNodes {
			return documents, lines, &Error{Pos: Pos{Line: root.Pos.Line + offset, Column: root.Pos.Column}, TooLarge: true,
				Detail: fmt.Sprintf("aliases add more than %d values to the files", maxNodes)}
		}
		documents = append(documents, root.lowered(offset))
	}
	return documents, lines, nil
}

// lowered returns a copy of a tree that stands some lines further down.
func (n *Node) lowered(lines int) *Node {
	c := &Node{Kind: n.Kind, Text: n.Text, Pos: Pos{Line: n.Pos.Line + lines, Column: n.Pos.Column}}
	for _, item := range n.Items {
		c.Items = append(c.Items, item.lowered(lines))
	}
	for _, f := range n.Fields {
		c.Fields = append(c.Fields, Field{Key: f.Key, Pos: Pos{Line: f.Pos.Line + lines, Column: f.Pos.Column}, Value: f.Value.lowered(lines)})
	}
	return c
}
