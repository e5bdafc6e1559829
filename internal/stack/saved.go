package stack

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// Saved is a plan that is yet to be applied. It keeps the request, which is planned again at the apply, and
// must then come to the same. Its gob form is a stored format: unlike JSON, that keeps each scalar's
// text and position.
type Saved struct {
	Types []string // whoever reads or applies it must be allowed to read these

	Tree, Values, TTL  *doc.Node
	Texts              map[string]string
	Replace            []string
	Owner              string // the uid and version of the owner that it was made against
	Digest             []byte
	Redacted, Revealed []byte // as it was shown
}

func versionOf(owner *record.Record) string {
	if owner == nil {
		return ""
	}
	return fmt.Sprint(owner.UID, " ", owner.Version)
}

// Save keeps the plan of a document under an id, together with how it is shown.
func (s Stacks) Save(ctx context.Context, p *Plan, id string, redacted, revealed []byte) error {
	if p.WriteOnly {
		return problem.New(problem.Invalid, "the request holds write-only values, which are never stored, so its plan cannot be saved; "+
			"apply it with PUT, or take those values from $ephemeral")
	}
	r := p.request
	saved := &Saved{
		Types: p.Goal.Notes.Types, Tree: r.Document.Tree(), Values: r.Document.Values, TTL: r.Document.TTL, Texts: r.Texts,
		Owner: versionOf(r.Owner), Digest: p.digest(), Redacted: redacted, Revealed: revealed,
	}
	for _, address := range r.Replace {
		saved.Replace = append(saved.Replace, address.String())
	}
	var payload bytes.Buffer
	if err := gob.NewEncoder(&payload).Encode(saved); err != nil {
		return err
	}
	return s.Journal.SavePlan(ctx, r.Key, id, payload.Bytes())
}

// Saved returns a saved plan, or store.ErrNotFound.
func (s Stacks) Saved(ctx context.Context, key store.Key, id string) (*Saved, error) {
	payload, err := s.Journal.Plan(ctx, key, id)
	if err != nil {
		return nil, err
	}
	saved := new(Saved)
	return saved, gob.NewDecoder(bytes.NewReader(payload)).Decode(saved)
}

// Replan plans a saved request again, for the given key, owner and permit. It refuses a plan that
// would do anything but what was shown.
func (s Stacks) Replan(ctx context.Context, r Request, saved *Saved) (*Plan, error) {
	if versionOf(r.Owner) != saved.Owner {
		return nil, problem.New(problem.StalePlan, "the stack has been written since this plan was made; plan again")
	}
	tree := saved.Tree
	if saved.Values != nil {
		tree = tree.With("values", saved.Values)
	}
	var err error
	if r.Document, err = document.Parse(tree); err != nil {
		return nil, err
	}
	r.Document.TTL = saved.TTL
	r.Texts, r.Replace = saved.Texts, make([]document.Address, len(saved.Replace))
	for i, text := range saved.Replace {
		if r.Replace[i], err = document.ParseAddress(text); err != nil {
			return nil, err
		}
	}
	p, err := s.Plan(ctx, r)
	if err == nil && !bytes.Equal(p.digest(), saved.Digest) {
		return nil, problem.New(problem.StalePlan, "objects have changed since this plan was made, so it would not do what it showed; plan again")
	}
	return p, err
}

// Digest is the same for two plans that do the same, with the same values from rules.
func (p *Plan) Digest() string {
	parts := []any{p.digest(), p.Goal == nil}
	if p.Goal != nil {
		parts = append(parts, p.Goal.Notes.Origin, p.Goal.Spec.Tree)
	}
	for _, m := range p.Members {
		if m.Changes() {
			parts = append(parts, m.Change.Digest())
		}
	}
	for _, r := range p.Removals {
		parts = append(parts, r.Change.Digest())
	}
	for _, m := range p.Moves {
		parts = append(parts, m.From, m.Record.Address)
	}
	return engine.Sum(parts...)
}

// digest is the same for two plans that show the same. What goes into it is a stored format.
func (p *Plan) digest() []byte {
	sum := sha256.New()
	for _, m := range p.Members {
		if !m.Changes() {
			continue
		}
		c := m.Change
		fmt.Fprintf(sum, "%q %s %q %q %q %t", m.Address, m.Action(), m.From, c.Changed(), m.Written.ImportID, c.LosesData())
		if c != nil {
			fmt.Fprintf(sum, "%q %q %s", c.Goal.Region, cmp.Or(c.Prior, c.Goal).ObjectID, c.Goal.Spec.Tree.AppendJSON(nil))
		}
	}
	for _, r := range p.Removals {
		fmt.Fprintf(sum, "%q %q %t %t", r.Record.Address, r.Record.ObjectID, r.Release, r.Change.LosesData())
	}
	return sum.Sum(nil)
}
