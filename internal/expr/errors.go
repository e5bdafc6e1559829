package expr

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

var (
	// ErrBudget is in the chain of an error for too much work, or too large a value.
	ErrBudget = errors.New("the templates of this request take too much work or build too large a value")
	// ErrUnset is in the chain of an error that came of using a null, or of reading an element that
	// a list or a map lacks. An attribute that an object lacks is a misspelling, and not this error.
	ErrUnset = errors.New("a value is not set")

	errUndefined = errors.New("the result is not defined for these values")
)

// fault is an error at a place in a template.
type fault struct {
	where hcl.Range
	cause error
}

func at(where hcl.Range, cause error) error { return &fault{where, cause} }

func (f *fault) Unwrap() error { return f.cause }

func (f *fault) Error() string {
	if f.where.Start.Line > 1 {
		return fmt.Sprintf("template line %d, column %d: %s", f.where.Start.Line, f.where.Start.Column, doc.Clip(f.cause.Error(), 400))
	}
	return fmt.Sprintf("template column %d: %s", f.where.Start.Column, doc.Clip(f.cause.Error(), 400))
}

// Locate takes an error of this package apart, for one who knows the file that the expression is in.
func Locate(err error) (where hcl.Range, detail string) {
	if f, ok := errors.AsType[*fault](err); ok {
		where, err = f.where, f.cause
	}
	return where, doc.Clip(err.Error(), 400)
}

// withheld stands in for an error that may show a secret. Of the cause, it keeps only whether it
// was ErrUnset.
type withheld struct{ unset bool }

func (w withheld) Is(target error) bool { return w.unset && target == ErrUnset }

func (withheld) Error() string {
	return "the expression failed; the reason is withheld because it involves a sensitive value"
}

// unset is an ErrUnset with its own words.
type unset string

func (u unset) Error() string      { return string(u) }
func (unset) Is(target error) bool { return target == ErrUnset }

// misspelt looks for the nearest name only when it is printed, since try may discard it.
type misspelt struct {
	what, name string
	among      iter.Seq[string]
}

func unknownName(what, name string, among iter.Seq[string]) error {
	return &misspelt{what, name, among}
}

func (m *misspelt) Error() string {
	return fmt.Sprintf("unknown %s %q%s", m.what, doc.Clip(m.name, 64), problem.Suggest(m.name, slices.Sorted(m.among)))
}

// diagnosis returns the first of HCL's errors, without its position.
func diagnosis(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	if strings.Contains(diags[0].Detail, "panic in function") { // a stack trace follows
		return errUndefined
	}
	return errors.New(strings.Join(strings.Fields(diags[0].Summary+": "+strings.TrimSuffix(diags[0].Detail, ".")), " "))
}
