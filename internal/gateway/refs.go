package gateway

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ref is an attribute of another resource in the namespace: type/name.attribute.
type ref struct {
	typeName, name string
	pointer        string // into its state
}

var (
	refForm  = regexp.MustCompile(`^([a-z0-9][a-z0-9_-]*)/([a-z0-9][a-z0-9_-]{0,62})((?:\.[^.\[\]]+|\[\d+\]){1,64})$`)
	refSteps = regexp.MustCompile(`[^.\[\]]+`)
)

func parseRef(text string) (r ref, ok bool) {
	parts := refForm.FindStringSubmatch(text)
	if parts == nil {
		return r, false
	}
	r.typeName, r.name = parts[1], parts[2]
	for _, step := range refSteps.FindAllString(parts[3], -1) {
		r.pointer = doc.Child(r.pointer, step)
	}
	return r, true
}

func checkRef(pointer, target string) string {
	if !strings.HasPrefix(pointer, "/") || strings.Count(pointer, "/") > 64 {
		return `its key must point into the spec, as "/folder_uid" does`
	}
	if _, ok := parseRef(target); !ok {
		return "must have the form type/name.attribute"
	}
	return ""
}

// referent is the record that a ref names, and the value that it has there.
type referent struct {
	record *record.Record // nil if there is none
	value  *doc.Node      // nil if its state shows no such attribute
	hint   string         // then, the nearest one that it shows
}

func (r ref) resolve(ctx context.Context, records journal.Reader, types *catalog.Catalog, namespace string) (found referent, err error) {
	t := types.Resource(r.typeName)
	if t == nil {
		return found, nil
	}
	if found.record, err = records.Get(ctx, store.Key{Namespace: namespace, Type: t.Name, Name: r.name}); found.record == nil {
		return found, err
	}
	found.value = (&catalog.View{Type: t, Reveal: true}).State(found.record.State).At(r.pointer)
	if shown := (&catalog.View{Type: t}).State(found.record.State); found.value == nil {
		found.hint = suggestAt(shown, r.pointer)
	} else if !doc.Equal(shown.At(r.pointer), found.value) {
		found.value = catalog.Secret(found.value)
	}
	return found, nil
}

// suggestAt suggests another last step for a pointer that leads nowhere.
func suggestAt(tree *doc.Node, pointer string) string {
	last := strings.LastIndex(pointer, "/")
	parent := tree.At(pointer[:last])
	if parent == nil {
		return ""
	}
	var keys []string
	for _, entry := range parent.Fields {
		keys = append(keys, entry.Key)
	}
	return problem.Suggest(pointer[last+1:], keys)
}

// fillRefs puts the values that the refs name into the spec, and notes their records in d.
func (w resource) fillRefs(ctx context.Context, d *engine.Desired, spec *doc.Node, prior *record.Record) (*doc.Node, error) {
	var faults []problem.Fault
	for _, pointer := range slices.Sorted(maps.Keys(d.Refs)) {
		r, _ := parseRef(d.Refs[pointer])
		if err := w.may(auth.Read, r.typeName); err != nil {
			return nil, err
		}
		found, err := r.resolve(ctx, w.records, w.Catalog, w.Namespace)
		if err != nil {
			return nil, err
		}
		detail := ""
		switch filled, ok := putAt(spec, doc.Steps(pointer), found.value); {
		case found.record == nil:
			detail = "there is no " + r.typeName + " named " + strconv.Quote(r.name) + " in this namespace"
		case prior != nil && found.record.UID == prior.UID:
			detail = "a resource cannot refer to itself"
		case found.record.Lock != "":
			return nil, problem.New(problem.Busy, "the operation %s is writing %s/%s", found.record.Lock, r.typeName, r.name)
		case found.record.Status != store.Ready:
			detail = r.typeName + "/" + r.name + " is " + string(found.record.Status)
		case found.value == nil:
			detail = r.typeName + "/" + r.name + " has no attribute " + r.pointer[1:] + found.hint
		case !ok:
			detail = "its key leads through a list item or a value that the spec does not have"
		case found.value.Secret && w.may(auth.Reveal, r.typeName) != nil:
			return nil, w.may(auth.Reveal, r.typeName)
		case !slices.Contains(d.Edges, found.record.UID):
			d.Edges, d.Targets = append(d.Edges, found.record.UID), append(d.Targets, &found.record.Row)
			fallthrough
		default:
			spec = filled
		}
		if detail != "" {
			faults = append(faults, problem.Fault{Pointer: doc.Child("/refs", pointer), Detail: detail})
		}
	}
	slices.Sort(d.Edges)
	if faults != nil {
		return nil, problem.Of(problem.Invalid, faults...)
	}
	return spec, w.checkCycle(ctx, d, prior)
}

// checkCycle refuses new edges that lead back to the record. All that they lead to joins the
// targets, so that no other write can close a cycle meanwhile.
func (w resource) checkCycle(ctx context.Context, d *engine.Desired, prior *record.Record) error {
	if prior == nil || !slices.ContainsFunc(d.Edges, func(uid string) bool { return !slices.Contains(prior.Edges, uid) }) {
		return nil
	}
	seen := map[string]bool{}
	for _, uid := range d.Edges {
		seen[uid] = true
	}
	for i := 0; i < len(d.Targets); i++ {
		for _, uid := range d.Targets[i].Edges {
			if uid == prior.UID {
				return problem.Of(problem.Invalid, problem.Fault{Pointer: "/refs", Detail: "would make a cycle: a target already refers to this resource"})
			}
			if seen[uid] {
				continue
			}
			seen[uid] = true
			next, err := w.records.ByUID(ctx, uid)
			if next == nil {
				return cmp.Or(err, store.ErrStale)
			}
			d.Targets = append(d.Targets, &next.Row)
		}
	}
	return nil
}

// putAt returns a copy of a tree with a value at the given steps. It makes objects on the way, but
// no list items.
func putAt(n *doc.Node, steps []string, value *doc.Node) (*doc.Node, bool) {
	switch {
	case len(steps) == 0:
		return value, true
	case n.IsNull():
		n = &doc.Node{Kind: doc.Map}
	}
	if n.Kind == doc.Map {
		child, ok := putAt(n.Get(steps[0]), steps[1:], value)
		return n.With(steps[0], child), ok
	}
	i, err := strconv.Atoi(steps[0])
	if err != nil || i < 0 || i >= len(n.Items) {
		return nil, false
	}
	item, ok := putAt(n.Items[i], steps[1:], value)
	list := *n
	list.Items = slices.Clone(n.Items)
	list.Items[i] = item
	return &list, ok
}

// staleRefs points at the attributes whose targets have changed since they were filled.
func staleRefs(ctx context.Context, records journal.Reader, types *catalog.Catalog, r *record.Record) ([]string, error) {
	t := r.TypeIn(types)
	// Both specs pass through the schema, so that 8 and "8", or a set in two orders, are the same.
	same := func(a, b *doc.Node) bool {
		x, errX := t.Decode(a, true)
		y, errY := t.Decode(b, true)
		return errX == nil && errY == nil && doc.Equal(t.StoreSpec(x).Tree, t.StoreSpec(y).Tree)
	}
	var stale []string
	for _, pointer := range slices.Sorted(maps.Keys(r.Refs)) {
		parsed, _ := parseRef(r.Refs[pointer])
		found, err := parsed.resolve(ctx, records, types, r.Namespace)
		if err != nil {
			return nil, err
		}
		spec := (&catalog.View{Type: t, Reveal: true}).Spec(r.Spec)
		if filled, ok := putAt(spec, doc.Steps(pointer), found.value); !ok || found.value == nil || !same(filled, spec) {
			stale = append(stale, "/spec"+pointer)
		}
	}
	return stale, nil
}

// inUse refuses to delete a record that others refer to. It names those that the caller may read.
func (w resource) inUse(ctx context.Context, doomed *record.Record) error {
	records, err := w.records.Referrers(ctx, doomed.UID)
	if err != nil || len(records) == 0 {
		return err
	}
	var names []string
	for _, r := range records {
		if as := w.typeName(r); len(names) < 10 && w.may(auth.Read, as) == nil {
			names = append(names, as+"/"+r.Name)
		}
	}
	if others := len(records) - len(names); others > 0 {
		names = append(names, strconv.Itoa(others)+" not named here")
	}
	return problem.New(problem.InUse, "other resources refer to this one: %s", strings.Join(names, ", "))
}
