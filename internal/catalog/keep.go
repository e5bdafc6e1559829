package catalog

import (
	"maps"
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// KeepSensitive completes a spec with the sensitive values that it leaves out, so that what a GET
// showed can be sent back. Revealed and redacted are the two views of the stored spec.
func KeepSensitive(spec, revealed, redacted *doc.Node) *doc.Node {
	if spec.IsNull() || doc.Equal(revealed, redacted) {
		return spec
	}
	kept := *spec
	switch {
	case spec.Kind == doc.Map && revealed.Kind == doc.List && len(revealed.Items) == 1:
		return KeepSensitive(spec, revealed.Items[0], redacted.Items[0]) // a block sent as a bare object
	case spec.Kind == doc.Map && revealed.Kind == doc.Map:
		kept.Fields = slices.Clone(spec.Fields)
		places := make(map[string]int, len(spec.Fields))
		for i, entry := range spec.Fields {
			places[entry.Key] = i
		}
		shown := fieldsOf(redacted)
		for _, entry := range revealed.Fields {
			if i, sent := places[entry.Key]; sent && shown[entry.Key] != nil {
				kept.Fields[i].Value = KeepSensitive(spec.Fields[i].Value, entry.Value, shown[entry.Key])
			} else if !sent && shown[entry.Key] == nil {
				kept.Fields = append(kept.Fields, entry)
			}
		}
	case spec.Kind == doc.List && revealed.Kind == doc.List:
		kept.Items = slices.Clone(spec.Items)
		for i, j := range pairItems(spec.Items, redacted.Items) {
			kept.Items[i] = KeepSensitive(spec.Items[i], revealed.Items[j], redacted.Items[j])
		}
	}
	return &kept
}

func fieldsOf(n *doc.Node) map[string]*doc.Node {
	fields := make(map[string]*doc.Node, len(n.Fields))
	for _, entry := range n.Fields {
		fields[entry.Key] = entry.Value
	}
	return fields
}

// pairItems says which stored item each sent item stands for, so that a secret follows its item
// when the list is reordered. An item that still has all its shown values finds its like anywhere.
// An edited one is paired by position, and only while the list keeps its length.
func pairItems(sent, stored []*doc.Node) map[int]int {
	const maxSearch = 1 << 20
	pairs, taken := map[int]int{}, map[int]bool{}
	match := func(i, j int) {
		if _, paired := pairs[i]; !paired && !taken[j] && i < len(sent) && covers(sent[i], stored[j]) {
			pairs[i], taken[j] = j, true
		}
	}
	// Those that show the most choose first: an item that shows less is also covered by theirs.
	bySize := map[int][]int{}
	for j, item := range stored {
		n := item.Size()
		bySize[n] = append(bySize[n], j)
	}
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(bySize))) {
		for _, j := range bySize[n] {
			match(j, j)
		}
		for _, j := range bySize[n] {
			for i := 0; i < len(sent) && !taken[j] && len(sent)*len(stored) <= maxSearch; i++ {
				match(i, j)
			}
		}
	}
	for i := 0; i < len(sent) && len(sent) == len(stored); i++ {
		if _, paired := pairs[i]; !paired && !taken[i] {
			pairs[i] = i
		}
	}
	return pairs
}

// covers reports whether sent has every value that stored has.
func covers(sent, stored *doc.Node) bool {
	switch {
	case sent == nil || sent.Kind != stored.Kind:
		return false
	case stored.Kind == doc.Map:
		fields := fieldsOf(sent)
		return !slices.ContainsFunc(stored.Fields, func(entry doc.Field) bool { return !covers(fields[entry.Key], entry.Value) })
	case stored.Kind == doc.List:
		return slices.EqualFunc(sent.Items, stored.Items, covers)
	}
	return doc.Equal(sent, stored)
}
