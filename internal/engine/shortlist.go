package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// positionBytes is the length of a position, before it is written in hex.
const positionBytes = 16

// candidate is an object that the provider has listed, and that may be another tenant's.
type candidate struct {
	position    string
	identity    *doc.Node
	displayName string
}

// positionOf places an object in the order of a discovery. A provider's list has no order to rely on, and
// no way to resume. A digest gives both, and spreads other tenants' objects evenly between the pages.
func positionOf(identity *doc.Node) string {
	sum := sha256.Sum256(identity.AppendJSON(nil))
	return hex.EncodeToString(sum[:positionBytes])
}

// IsPosition reports whether a text has the form of a Discovered's Position.
func IsPosition(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == positionBytes
}

// shortlist keeps the first candidates after a position, of however many it is offered.
type shortlist struct {
	after string
	size  int

	kept    []candidate
	dropped bool
}

func (l *shortlist) offer(c candidate) {
	if c.position <= l.after {
		return
	}
	l.kept = append(l.kept, c)
	if len(l.kept) == 2*l.size {
		l.trim()
	}
}

// result returns the candidates in order, each once, and reports whether others follow them.
func (l *shortlist) result() (candidates []candidate, more bool) {
	l.trim()
	return l.kept, l.dropped
}

func (l *shortlist) trim() {
	slices.SortFunc(l.kept, func(a, b candidate) int { return cmp.Compare(a.position, b.position) })
	l.kept = slices.CompactFunc(l.kept, func(a, b candidate) bool { return a.position == b.position })
	if len(l.kept) > l.size {
		l.kept = l.kept[:l.size]
		l.dropped = true
	}
}
