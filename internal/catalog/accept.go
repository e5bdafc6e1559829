package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// Accept is Decode for what a module's block evaluates to: an object by the provider's names, with marks,
// and with a tuple for each kind of nested block. Unlike a tree, that keeps the type of a dynamic value.
func (t *Type) Accept(block cty.Value, exists bool) (*Spec, error) {
	a := acceptor{decoder: decoder{caller: true, exists: exists, private: t.Ephemeral}}
	v := a.accept(t.Root(), block, "")
	if len(a.faults) > 0 {
		return nil, problem.Of(problem.Invalid, a.faults...)
	}
	return &Spec{Value: v, Secret: a.secret}, nil
}

type acceptor struct {
	decoder
	secret   []string
	veiled   bool   // it is inside a sensitive value, whose keys no pointer may show
	sequence string // the outermost list or set that is being read, which a secret in it makes secret
}

func (a *acceptor) refuse(pointer string, err error) { a.fault("/spec"+pointer, doc.Pos{}, "%v", err) }

func (a *acceptor) accept(f *Field, v cty.Value, pointer string) cty.Value {
	if f.WriteOnly && !a.private {
		a.private = true
		defer func() { a.private = false }()
	}
	if v.IsMarked() && !a.veiled {
		a.veiled = true
		defer func() { a.veiled = false }()
	}
	v = a.unmark(f, v, pointer)
	switch {
	case v.IsNull():
		return f.absent()
	case !v.IsKnown(), v.Type().IsSetType() && f.Kind == List && !v.Length().IsKnown():
		return cty.UnknownVal(knownType(f, v))
	}
	before := len(a.faults)
	v, err := a.convert(f, v, pointer)
	if err != nil {
		a.refuse(pointer, err)
		return cty.NullVal(f.Type)
	}
	if len(a.faults) == before {
		a.check(f, v, "/spec"+pointer, doc.Pos{})
	}
	return v
}

func knownType(f *Field, v cty.Value) cty.Type {
	if f.Type == cty.DynamicPseudoType {
		return v.Type()
	}
	return f.Type
}

func (a *acceptor) unmark(f *Field, v cty.Value, pointer string) cty.Value {
	v, marks := v.Unmark()
	if f.Kind == Any {
		v, marks = v.WithMarks(marks).UnmarkDeep()
	}
	if marks.Has(expr.Ephemeral) && !a.private {
		a.refuse(pointer, errors.New("is not write-only, so it cannot take an ephemeral value"))
	}
	if at := cmp.Or(a.sequence, pointer); marks.Has(expr.Sensitive) && !slices.Contains(a.secret, at) {
		a.secret = append(a.secret, at)
	}
	return v
}

func (a *acceptor) convert(f *Field, v cty.Value, pointer string) (cty.Value, error) {
	ty := v.Type()
	listed := v.CanIterateElements() && !keyed(v)
	switch {
	case f.Type == cty.Number && ty == cty.String:
		return expr.Number(doc.Text(v.AsString()))
	case f.Kind == Object && keyed(v):
		return a.attributes(f, v.AsValueMap(), pointer), nil
	case f.Kind == Object && f.Nested && listed:
		return a.single(f, v.AsValueSlice(), pointer)
	case f.Kind == Map && keyed(v):
		return a.mapped(f, v.AsValueMap(), pointer)
	case f.sequence() && listed:
		return a.listed(f, v.AsValueSlice(), pointer)
	}
	converted, err := convert.Convert(v, f.Type)
	if err != nil { // whose own text may quote the value
		return v, fmt.Errorf("must be a %s, not this %s", f.Type.FriendlyNameForConstraint(), ty.FriendlyName())
	}
	return converted, nil
}

func (a *acceptor) single(f *Field, blocks []cty.Value, pointer string) (cty.Value, error) {
	switch len(blocks) {
	case 0:
		return f.absent(), nil
	case 1:
		return a.accept(f, blocks[0], pointer), nil
	}
	return cty.NilVal, errors.New("must have at most 1 block")
}

// attributes drops those that the field lacks, as Terraform does in an object. A block's were checked as it was loaded.
func (a *acceptor) attributes(f *Field, given map[string]cty.Value, pointer string) cty.Value {
	attributes := make(map[string]cty.Value, len(f.Fields))
	for _, child := range f.Fields {
		attributes[child.Name] = child.absent()
		v, written := given[child.Name]
		at := doc.Child(pointer, child.Name)
		written = written && (!child.Nested || !isEmpty(v))
		if written && a.mayGive(child, v, at) {
			attributes[child.Name] = a.accept(child, v, at)
		}
		if child.Required && (!written || v.IsNull()) && (!child.WriteOnly || !a.exists) {
			a.refuse(at, errors.New("is required"))
		}
	}
	return cty.ObjectVal(attributes)
}

func isEmpty(v cty.Value) bool {
	v, _ = v.Unmark()
	return empty(v)
}

// mayGive lets a null pass everywhere: a module sets each attribute that any of its callers may want.
func (a *acceptor) mayGive(f *Field, v cty.Value, pointer string) bool {
	return v.IsNull() || f.bareID && !f.Hidden && !f.Pinned() || a.settable(f, doc.Field{}, "/spec"+pointer)
}

func (a *acceptor) mapped(f *Field, given map[string]cty.Value, pointer string) (cty.Value, error) {
	entries := make(map[string]cty.Value, len(given))
	for key, v := range given {
		child, at := f.at(key), doc.Child(pointer, key)
		if a.veiled {
			at = pointer
		}
		if a.mayGive(child, v, at) {
			if entries[key] = a.accept(child, v, at); child != f.Element {
				a.check(f.Element, entries[key], "/spec"+at, doc.Pos{})
			}
		}
	}
	return f.mapOf(entries)
}

func (a *acceptor) listed(f *Field, items []cty.Value, pointer string) (cty.Value, error) {
	if a.sequence == "" {
		a.sequence = pointer
		defer func() { a.sequence = "" }()
	}
	for i, item := range items {
		at := pointer + "/" + strconv.Itoa(i)
		if item.IsNull() && f.Element.Kind != Any {
			a.refuse(at, errors.New("must not be null")) // SDKv2 providers crash on it
		}
		items[i] = a.accept(f.Element, item, at)
	}
	return a.bounded(f, items)
}
