package gateway

import (
	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/packed"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// Validate checks a stack's document against the types that the caller has some grant for. Which verbs
// it has there depends on the namespace, and is left to a plan.
func (c Call) Validate(body *doc.Node, texts map[string]string) (*client.Validation, error) {
	if len(c.Caller.Grants) == 0 {
		return nil, problem.New(problem.Forbidden, "%s has no grant", c.Caller.Subject)
	}
	return Validate(c.Catalog, body, texts, func(_ auth.Verb, typeName string) error {
		if c.Caller.MayType(typeName) {
			return nil
		}
		return problem.New(problem.Forbidden, "%s has no grant for the type %.80q", c.Caller.Subject, typeName)
	})
}

// Validate returns the faults that a plan of a stack's document would find in any namespace, whatever
// records there are. It needs no store and no provider. Texts are values for inputs, as Bind takes them.
func Validate(types *catalog.Catalog, body *doc.Node, texts map[string]string, permit stack.Permit) (*client.Validation, error) {
	d, err := document.Parse(body)
	if err != nil {
		return nil, err
	}
	inputs, err := d.BindPartial(d.Values, "/values", texts)
	if err != nil {
		return nil, err
	}
	graph, err := d.Sketch(inputs)
	if err != nil {
		return nil, err
	}
	if err := stack.CheckTypes(types, d, graph, permit); err != nil {
		return nil, err
	}
	if _, err := expiryOf(d.TTL, config.Expiry{}, nil, journal.Now()); err != nil { // a rule's bounds go by the namespace
		return nil, err
	}
	result := &client.Validation{UnsetInputs: []string{}}
	for _, in := range d.Inputs {
		if _, given := inputs[in.Name]; !given {
			result.UnsetInputs = append(result.UnsetInputs, in.Name)
		}
	}
	return result, nil
}

// CUE returns definitions for a stack's document, and for those of the types that the caller has some grant for.
func (c Call) CUE(pkg string, patterns []string) (packed.Text, error) {
	return c.Schemas.CUE(pkg, patterns, c.Caller.MayType)
}
