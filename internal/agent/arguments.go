package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

// defaultWait is well within the minute after which clients give up on a call.
const defaultWait, longestWait = 20 * time.Second, 50 * time.Second

// maxArgument bounds each argument that is a string, but an import id.
const maxArgument = 1024

// arguments are a call's, and fit its tool's schema. The SDK could check that, but it would pass each number
// through a float64, and its refusal has no code or pointer.
type arguments struct{ tree *doc.Node }

func readArguments(text []byte, schema *doc.Node) (arguments, error) {
	tree, err := doc.Parse([]byte(cmp.Or(string(text), "null")), doc.JSON)
	switch {
	case err != nil:
		return arguments{}, problem.New(problem.Malformed, "the arguments cannot be read: %v", err)
	case tree.IsNull():
		tree = doc.NewMap()
	case tree.Kind != doc.Map:
		return arguments{}, problem.New(problem.Malformed, "the arguments must be an object, not %s", tree.Kind)
	}
	// Some clients send a null for each argument that they do not use.
	tree.Fields = slices.DeleteFunc(tree.Fields, func(given doc.Field) bool { return given.Value.IsNull() })
	var faults []problem.Fault
	for _, given := range tree.Fields {
		if detail := checkArgument(given, schema.Get("properties")); detail != "" && len(faults) < maxFaults {
			faults = append(faults, problem.Fault{Pointer: doc.Child("", doc.Clip(given.Key, 80)), Detail: detail})
		}
	}
	for _, name := range textsOf(schema.Get("required")) {
		if tree.Get(name).IsNull() {
			faults = append(faults, problem.Fault{Pointer: "/" + name, Detail: "is required"})
		}
	}
	if faults != nil {
		return arguments{}, problem.Of(problem.Malformed, faults...)
	}
	return arguments{tree}, nil
}

var kinds = map[string]doc.Kind{"string": doc.String, "boolean": doc.Bool, "integer": doc.Number, "object": doc.Map}

// checkArgument says what is wrong with one, or gives "".
func checkArgument(given doc.Field, properties *doc.Node) string {
	schema, value := properties.Get(given.Key), given.Value
	if schema == nil {
		names := keysOf(properties)
		return "is not an argument" + cmp.Or(problem.Suggest(given.Key, names), "; this tool takes "+strings.Join(names, ", "))
	}
	kind, choices := kinds[schema.Get("type").Text], textsOf(schema.Get("enum"))
	switch {
	case value.Kind != kind:
		return fmt.Sprintf("must be %s, not %s", kind, value.Kind)
	case choices != nil && !slices.Contains(choices, value.Text):
		return "must be one of " + strings.Join(choices, ", ")
	case kind == doc.Number && strings.HasPrefix(value.Text, "-"):
		return "must not be negative"
	case given.Key == "namespace" || given.Key == "name":
		if err := gateway.CheckName(given.Key, value.Text); err != nil {
			return problem.From(err).Detail
		}
	case len(value.Text) > maxArgument && given.Key != "import_id":
		return fmt.Sprintf("must have at most %d bytes", maxArgument)
	}
	return ""
}

// text is "" for an argument that is not given.
func (a arguments) text(name string) string { return textOf(a.tree.Get(name)) }

func (a arguments) flag(name string) bool { return a.text(name) == "true" }

func (a arguments) wait() time.Duration {
	if a.text("wait") == "" {
		return defaultWait
	}
	seconds, _ := strconv.ParseFloat(a.text("wait"), 64) // which is infinite if it is out of range
	return time.Duration(min(seconds, longestWait.Seconds()) * float64(time.Second))
}

// offset reads the cursor of a list that is paged here, which must be within its length.
func (a arguments) offset(length int) (int, error) {
	offset, err := strconv.Atoi(cmp.Or(a.text("cursor"), "0"))
	if err != nil || offset < 0 || offset > length {
		return 0, problem.Of(problem.Malformed, problem.Fault{Pointer: "/cursor", Detail: "is not one that this tool gave as next"})
	}
	return offset, nil
}

// only is an object with those of some keys that a tree has.
func only(tree *doc.Node, keys ...string) *doc.Node {
	picked := doc.NewMap()
	for _, key := range keys {
		if value := tree.Get(key); value != nil {
			picked.Add(key, value)
		}
	}
	return picked
}

func textOf(n *doc.Node) string {
	if n.IsNull() {
		return ""
	}
	return n.Text
}

func textsOf(list *doc.Node) (texts []string) {
	for _, item := range cmp.Or(list, &doc.Node{}).Items {
		texts = append(texts, item.Text)
	}
	return texts
}

func keysOf(object *doc.Node) (keys []string) {
	for _, field := range cmp.Or(object, &doc.Node{}).Fields {
		keys = append(keys, field.Key)
	}
	return keys
}
