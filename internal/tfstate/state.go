package tfstate

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/stack"
)

func newState() file {
	// The oldest version that reads every part of it: a newer one would make older programs refuse it.
	return file{Version: 4, TerraformVersion: "1.6.0", Serial: 1, Outputs: map[string]output{}, Resources: []resource{}}
}

func (x *exporter) recordOutput(name string, n *doc.Node, secret bool) {
	if n.IsNull() {
		return // Terraform keeps no null output
	}
	text := n.AppendJSON(nil)
	ty, _ := ctyjson.ImpliedType(text) // it is valid JSON, whose type can be written
	typeText, _ := ctyjson.MarshalType(ty)
	x.state.Outputs[name] = output{Value: text, Type: typeText, Sensitive: secret}
}

// stateText leaves out data sources, which a plan reads anew, and records whose objects are gone.
func (x *exporter) stateText() ([]byte, error) {
	for _, b := range x.blocks {
		if b.Type.Data || !b.HasObject() {
			continue
		}
		x.state.Resources = append(x.state.Resources, resource{
			Mode: "managed", Type: b.Type.Name, Name: b.label, Provider: b.provider.stateAddress(),
			Instances: []instance{x.instance(b.Listed, b.sensitive, x.parents(b, nil))},
		})
	}
	sum := sha256.Sum256([]byte(strings.Join(x.exported, "\n") + "\n"))
	x.state.Lineage = fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	text, err := json.MarshalIndent(x.state, "", "  ")
	return append(text, '\n'), err
}

// instance writes a record. Sensitive are the paths that the configuration makes so: a CLI that finds other
// paths than it works out plans an update of nothing but these. What the schema makes sensitive is left out,
// since older CLIs do not count it, and newer ones add it when they refresh.
func (x *exporter) instance(r *stack.Listed, sensitive [][]step, dependencies []string) instance {
	x.exported = append(x.exported, r.UID)
	compare := func(a, b []step) int { return bytes.Compare(marshal(a), marshal(b)) }
	sensitive = slices.CompactFunc(slices.SortedFunc(slices.Values(sensitive), compare), func(a, b []step) bool { return compare(a, b) == 0 })
	stored := r.FullState().State
	in := instance{
		SchemaVersion: stored.SchemaVersion, Attributes: stored.Attributes, Private: stored.Private,
		Identity: stored.Identity, IdentityVersion: stored.IdentityVersion, SensitiveAttributes: append([][]step{}, sensitive...),
		CreateBeforeDestroy: r.Node != nil && r.Node.Lifecycle.CreateBeforeDestroy, Dependencies: dependencies,
	}
	if r.Tainted {
		in.Status = tainted
	}
	return in
}
