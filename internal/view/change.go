package view

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/tofu"
)

// newChange is a change with no states, and with each list empty.
func newChange(address, typeName string, action tofu.Action) *client.Change {
	return &client.Change{
		Address: address, Type: typeName, Action: string(action), Before: null, After: null,
		Unknown: []string{}, Redacted: []string{}, Changed: []string{}, ReplacePaths: []string{},
	}
}

// inState makes pointers into a record's state start at the state, and lists each once.
func inState(pointers []string) []string {
	list := []string{}
	for _, pointer := range pointers {
		list = appendOnce(list, strings.TrimPrefix(pointer, "/state"))
	}
	return list
}

// Change shows a planned change.
func Change(t *catalog.Type, c *engine.Change, reveal bool) *client.Change {
	r := cmp.Or(c.Goal, c.Prior)
	shown := newChange(cmp.Or(r.Address, r.Name), r.TypeName(t), c.Action)
	v := catalog.View{Type: t, Reveal: reveal}
	if c.Prior.HasObject() {
		shown.Before = v.State(c.Prior.State).AppendJSON(nil)
	}
	if c.Action != tofu.Delete {
		shown.After, shown.Unknown = v.State(c.Goal.State).AppendJSON(nil), t.Unknowns(c.After)
	}
	if c.Imports {
		shown.ImportID = &c.ImportID
	}
	shown.Redacted, shown.Changed, shown.LosesData = inState(v.Redacted), c.Changed(), c.LosesData()
	for _, cause := range c.Causes {
		if place := t.Locate(cause.Path); !place.Hidden && place.Pointer != "" {
			shown.ReplacePaths = appendOnce(shown.ReplacePaths, place.Pointer)
		}
	}
	shown.Why = why(c, shown)
	return shown
}

func appendOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

var inRecord = regexp.MustCompile(`^/(spec|state)`)

func why(c *engine.Change, shown *client.Change) string {
	switch {
	case c.Action == tofu.Create && c.Prior == nil:
		return "there is no record of it"
	case c.Action == tofu.Create:
		return "its object is gone"
	case c.Action == tofu.Delete && c.Steps() == 0:
		return "only the record is dropped"
	case c.Action == tofu.Delete:
		return "it was asked to be deleted"
	case c.Action == tofu.None:
		return "the object is as the spec says"
	case c.Remake:
		return "its create did not finish"
	case c.Action == tofu.Replace && len(c.Causes) == 0:
		return "a replacement was asked for"
	case c.Action == tofu.Replace:
		var reasons []string
		for _, fault := range c.ReplaceFaults() {
			name := strings.TrimPrefix(inRecord.ReplaceAllString(fault.Pointer, ""), "/")
			reasons = append(reasons, strings.TrimSpace(name+" "+fault.Detail))
		}
		return strings.Join(reasons, "; ")
	}
	var known, unknown []string
	for _, pointer := range shown.Changed {
		if name := strings.TrimPrefix(pointer, "/"); slices.Contains(shown.Unknown, pointer) {
			unknown = append(unknown, name)
		} else {
			known = append(known, name)
		}
	}
	switch {
	case known != nil:
		return "it differs at " + strings.Join(known, ", ")
	case unknown != nil:
		return "it may differ at " + strings.Join(unknown, ", ") + ", known only after the apply"
	}
	return "the provider plans an update"
}
