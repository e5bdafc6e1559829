package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
)

// pathStep is a key, or the index of a list's item.
type pathStep struct {
	key     string
	index   int
	isIndex bool
}

// attributePath is a place in a spec, as in rule[0].port or tags."example.com/team".
type attributePath []pathStep

var (
	leadingKey   = regexp.MustCompile(`^[^.\[\]="]+`)
	leadingIndex = regexp.MustCompile(`^\[(\d{1,9})\]`)
)

// cutPath reads the path that a text starts with, and returns what follows it. The path is nil if there is none.
func cutPath(text string) (path attributePath, rest string) {
	for rest = text; ; {
		key := leadingKey.FindString(rest)
		length := len(key)
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && quoted[0] == '"' {
			key, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			length = len(quoted)
		}
		if length == 0 {
			return nil, text
		}
		path = append(path, pathStep{key: key})
		rest = rest[length:]
		for match := leadingIndex.FindStringSubmatch(rest); match != nil; match = leadingIndex.FindStringSubmatch(rest) {
			index, _ := strconv.Atoi(match[1]) // nine digits fit
			path = append(path, pathStep{index: index, isIndex: true})
			rest = rest[len(match[0]):]
		}
		if !strings.HasPrefix(rest, ".") {
			return path, rest
		}
		rest = rest[1:]
	}
}

func parsePath(text string) (attributePath, error) {
	path, rest := cutPath(text)
	if path == nil || rest != "" {
		return nil, fmt.Errorf("%q must name an attribute, as in size, tags.team or rule[0].port", text)
	}
	return path, nil
}

func (p attributePath) String() string {
	var text strings.Builder
	for _, step := range p {
		if step.isIndex {
			fmt.Fprintf(&text, "[%d]", step.index)
		} else {
			text.WriteString("." + label(step.key))
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// assignment sets or unsets one attribute. Its errors never quote its text, which may be a secret.
type assignment struct {
	path  attributePath
	text  string
	unset bool
}

func parseAssignments(args []string) ([]assignment, error) {
	var all []assignment
	for i, arg := range args {
		path, rest := cutPath(arg)
		text, ok := strings.CutPrefix(rest, "=")
		if path == nil || !ok {
			return nil, fmt.Errorf("argument %d must have the form ATTRIBUTE=VALUE, as in size=2, tags.team=sre or rule[0].port=80", i+2)
		}
		all = append(all, assignment{path: path, text: text})
	}
	return all, nil
}

// value reads the text as the shape says. Text that does not fit is sent as a string, for the gateway to refuse.
func (a assignment) value(h shape) (*doc.Node, error) {
	switch {
	case a.unset:
		return &doc.Node{Kind: doc.Null}, nil
	case h.kind() == "string":
		return doc.Text(a.text), nil
	case strings.IndexAny(a.text, `[{"`) == 0:
		tree, err := doc.Parse([]byte(a.text), doc.YAML)
		if err != nil {
			return nil, fmt.Errorf("its value is neither YAML nor JSON: %w", err)
		}
		return h.keepText(tree.Copy()), nil // Copy drops positions, which would pass for a file's
	}
	if tree, err := doc.Parse([]byte(a.text), doc.JSON); err == nil && (tree.Kind == doc.Number || tree.Kind == doc.Bool) {
		return tree.Copy(), nil
	}
	return doc.Text(a.text), nil
}

// apply returns a spec with the assignment made. For a patch, stored is the resource's spec: a patch
// replaces a list whole, so it must carry the items that it does not change.
func (a assignment) apply(spec, stored *doc.Node, h shape) (*doc.Node, error) {
	spec, err := a.at(a.path, spec, stored, h)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.path, err)
	}
	return spec, nil
}

func (a assignment) at(path attributePath, target, stored *doc.Node, h shape) (*doc.Node, error) {
	switch {
	case len(path) == 0:
		return a.value(h)
	case h.kind() == "array", h.kind() == "" && path[0].isIndex:
		if target == nil {
			target = stored
		}
		return a.inList(path, target, h)
	case path[0].isIndex:
		return nil, fmt.Errorf("only a list takes an index, and the type here is %s", h)
	case h.kind() != "" && h.kind() != "object":
		return nil, fmt.Errorf(`a %s has no attributes; quote a key that has a dot, as in 'tags."a.b"=c'`, h)
	}
	key := path[0].key
	value, err := a.at(path[1:], target.Get(key), stored.Get(key), h.at(key))
	if err != nil {
		return nil, err
	}
	return withValue(target, key, value), nil
}

func (a assignment) inList(path attributePath, list *doc.Node, h shape) (*doc.Node, error) {
	var items []*doc.Node
	if list != nil && list.Kind == doc.Map { // it stands for a list of one
		items = []*doc.Node{list}
	} else if list != nil {
		items = slices.Clone(list.Items)
	}
	index := path[0].index
	if path[0].isIndex {
		path = path[1:]
	} else if len(items) > 1 {
		return nil, errors.New("the list has several items; say which, as in rule[0].port")
	}
	switch {
	case index > len(items), index == len(items) && a.unset:
		return nil, fmt.Errorf("the list has %s, and the first is [0]", Counted(len(items), "item"))
	case a.unset && len(path) == 0:
		return &doc.Node{Kind: doc.List, Items: slices.Delete(items, index, index+1)}, nil
	case index == len(items):
		items = append(items, nil)
	}
	item, err := a.at(path, items[index], nil, h.item())
	if err != nil {
		return nil, err
	}
	items[index] = item
	return &doc.Node{Kind: doc.List, Items: items}, nil
}

// withValue sets a key in a copy of a map, or in a new one. The key then has no place in any file.
func withValue(object *doc.Node, key string, value *doc.Node) *doc.Node {
	if object == nil || object.Kind != doc.Map {
		object = doc.NewMap()
	}
	return object.Without(key).Add(key, value)
}

func compareSteps(a, b pathStep) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.index, b.index))
}

// list points at the outermost list that the assignment reaches into, or is "" if it reaches into none.
func (a assignment) list(h shape) string {
	pointer := "/spec"
	for _, step := range a.path {
		if h.kind() == "array" || step.isIndex {
			return pointer
		}
		pointer, h = doc.Child(pointer, step.key), h.at(step.key)
	}
	return ""
}

// checkSecrets refuses a patch that would lose what the resource does not show. It has built each list from
// the shown items, and the gateway gives an edited item its secrets back only while its list keeps its length.
func (a assignment) checkSecrets(body, stored *doc.Node, redacted []string, h shape) error {
	list := a.list(h)
	if list == "" {
		return nil
	}
	resized := itemCount(body.At(list)) != itemCount(stored.At(strings.TrimPrefix(list, "/spec")))
	for _, secret := range redacted {
		item, below := strings.CutPrefix(secret, list+"/")
		if within(list, secret) || below && (resized || !strings.Contains(item, "/")) {
			return fmt.Errorf("%s: the list has sensitive values, which this would lose; give the whole list, in a file", a.path)
		}
	}
	return nil
}

func itemCount(list *doc.Node) int {
	if list == nil {
		return 0
	}
	return len(list.Items)
}
