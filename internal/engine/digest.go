package engine

import (
	"crypto/sha256"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/tofu"
)

// Sum is a short text that is the same for the same plain values.
func Sum(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(record.Marshal(values)))
}

// Digest is the same for two changes that do the same to the same object. It leaves out what a backend
// changes by itself, such as a time of last use, and every write-only value. It allows nil.
func (c *Change) Digest() string {
	if c == nil {
		return ""
	}
	parts := []any{c.Action, c.Steps(), c.Imports, c.ImportID, c.LosesData(), c.Changed()}
	if c.Prior != nil {
		parts = append(parts, c.Prior.Type, c.Prior.ObjectID)
	}
	if c.Goal != nil {
		parts = append(parts, c.Goal.Type, c.Goal.Region, c.Goal.Spec.Tree)
	}
	if c.make != nil { // the config has what rules have added to the spec
		parts = append(parts, c.to.typ.StoreState(c.resolved.Config, nil).Tree)
	}
	return Sum(parts...)
}

// Undone is as in Observation. It allows nil.
func (c *Change) Undone() string {
	if c == nil {
		return ""
	}
	return undoneBy(c.Action, c.Before, c.After)
}

// undoneBy sums up the values that a plan would put others in place of.
func undoneBy(action tofu.Action, before, after cty.Value) string {
	switch action {
	case tofu.None:
		return ""
	case tofu.Create, tofu.Delete:
		return string(action)
	}
	parts := []any{action}
	for _, path := range tofu.Differences(after, before) {
		parts = append(parts, fmt.Sprintf("%#v", path))
		if found, err := path.Apply(before); err == nil {
			parts = append(parts, found.GoString())
		}
	}
	return Sum(parts...)
}
