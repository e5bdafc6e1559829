package gateway

import (
	"encoding/json"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// importKey is the key by which a write's body names an object to import, or "" if it names none.
func importKey(tree *doc.Node) string {
	for _, key := range []string{"import_id", "import_identity"} {
		if !tree.Get(key).IsNull() {
			return key
		}
	}
	return ""
}

// identityFor reads the body's import_identity, which is nil if there is none. The error is for a type
// that cannot be imported that way.
func (b body) identityFor(t *catalog.Type) (json.RawMessage, []problem.Fault, error) {
	const pointer = "/import_identity"
	n := b.tree.Get("import_identity")
	if n.IsNull() {
		return nil, nil, nil
	}
	if !b.tree.Get("import_id").IsNull() {
		return nil, []problem.Fault{faultAt(pointer, n.Pos, "cannot be given with import_id; send one of them")}, nil
	}
	identity, err := t.DecodeIdentity(n, pointer)
	switch {
	case problem.Is(err, problem.Invalid):
		return nil, problem.From(err).Faults, nil
	case len(identity) > maxImportID:
		return nil, []problem.Fault{faultAt(pointer, n.Pos, "must have at most %d bytes as JSON", maxImportID)}, nil
	}
	return identity, nil, err
}
