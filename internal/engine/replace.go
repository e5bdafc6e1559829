package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
)

// Refusal is the problem with a replacement that may not go ahead.
func (c *Change) Refusal(remedy string) *problem.Problem {
	refusal := problem.Of(problem.ReplaceRequired, c.ReplaceFaults()...)
	refusal.Detail = strings.TrimPrefix(refusal.Detail+"; "+remedy, "; ")
	return refusal
}

// ReplaceFaults names each place that forces a replacement.
func (c *Change) ReplaceFaults() []problem.Fault {
	var faults []problem.Fault
	for _, cause := range c.Causes {
		fault := c.replaceFault(cause)
		if !slices.ContainsFunc(faults, func(f problem.Fault) bool { return f.Pointer == fault.Pointer }) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// replaceFault points into the spec only where the caller can do something there.
func (c *Change) replaceFault(cause catalog.Cause) problem.Fault {
	place := c.to.typ.Locate(cause.Path)
	switch {
	case cause.Path == nil && cause.Reason != "":
		return problem.Fault{Pointer: "/region", Detail: cause.Reason}
	case place.Hidden:
		return problem.Fault{Pointer: "/spec" + place.Pointer, Detail: "differs in a value that the gateway sets, which cannot be changed in place"}
	case place.Pinned:
		return problem.Fault{Pointer: "/state" + place.Pointer, Detail: "differs from the value that the gateway sets, and cannot be changed in place"}
	case place.ReadOnly && !c.Imports && c.sameSpec():
		return problem.Fault{Pointer: "/state" + place.Pointer, Detail: "makes the provider ask for a new object, though the spec is unchanged"}
	case place.ReadOnly:
		return problem.Fault{Pointer: "/state" + place.Pointer, Detail: "makes the provider ask for a new object"}
	}
	return problem.Fault{Pointer: "/spec" + place.Pointer, Detail: cmp.Or(cause.Reason, "cannot be changed in place")}
}
