package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// idempotencyKey is the request's key, or nil. A dry run takes none, and an approved write has taken its own.
func (r request) idempotencyKey() *store.Idempotency {
	if r.IdempotencyKey == "" || r.DryRun || r.approved != nil {
		return nil
	}
	return r.idempotency(r.Options, r.target.fingerprint())
}

// idempotency is the key for a request with a fingerprint, or nil if the options have none.
func (c Call) idempotency(o Options, fingerprint string) *store.Idempotency {
	if o.IdempotencyKey == "" {
		return nil
	}
	return &store.Idempotency{Key: fmt.Sprintf("%q %q %q", c.Caller.Subject, c.Namespace, o.IdempotencyKey), Fingerprint: fingerprint}
}

// replay looks the key up, and joins its operation if that is running. Final says that the ending is
// the answer. Otherwise it is nil, or an attempt at the same request that a retry is to finish.
func (g *Gateway) replay(ctx context.Context, key *store.Idempotency, deadline time.Time) (_ *ending, final bool, err error) {
	if key == nil {
		return nil, false, nil
	}
	op, same, err := g.journal.Keyed(ctx, *key)
	if errors.Is(err, store.ErrNotFound) {
		key.Replaces = ""
		return nil, false, nil
	}
	if err == nil && same {
		op, err = g.follow(ctx, op, deadline)
	}
	if err != nil {
		return nil, false, err
	}
	e, err := endingOf(op)
	key.Replaces, e.replayed = op.ID, true
	usedUp := e.Problem == nil || !e.Problem.Retryable && !e.Interrupted
	switch {
	case same || err != nil:
		return &e, usedUp, err
	case usedUp || op.Status == store.Undecided:
		return nil, false, problem.New(problem.IdempotencyMismatch, "this Idempotency-Key was used for another request, in the operation %s", op.ID)
	}
	return nil, false, nil
}

// remember ties a refusal to the key, so that the same request cannot do something else later. It
// returns ErrKeyTaken if a twin of the request took the key first, and may be why it was refused.
func (g *Gateway) remember(ctx context.Context, r request, key *store.Idempotency, refusal error) error {
	p := Problem(refusal)
	if key == nil || errors.Is(refusal, store.ErrKeyTaken) || p.Status >= http.StatusInternalServerError {
		return refusal
	}
	// An unknown outcome may yet be decided, and the key's own operation will then have the answer.
	if p.Retryable || p.Code == problem.OutcomeUnknown {
		if op, _, err := g.journal.Keyed(ctx, *key); err == nil && op.ID != key.Replaces {
			return store.ErrKeyTaken
		}
		return refusal
	}
	op := g.begin(r.Call, r.kind, r.key, key)
	defer op.Leave()
	outcome := op.Failure(p)
	if err := op.Refuse(ctx, outcome); err != nil {
		return err
	}
	return outcome.Problem
}

// frozenOptions are the options as a fingerprint has them. Their JSON form is a stored format: a key
// must match in every later release. An option that is added here must be left out while it is zero.
type frozenOptions struct {
	DryRun, AllowReplace, AllowDestroy, AllowDataLoss, Forget bool
	IfMatch, IfNoneMatch                                      []string
	Revision                                                  int64 `json:",omitempty"`
}

func (o Options) frozen() frozenOptions {
	return frozenOptions{o.DryRun, o.AllowReplace, o.AllowDestroy, o.AllowDataLoss, o.Forget, o.IfMatch, o.IfNoneMatch, o.Revision}
}

// fingerprint is the same for bodies that differ only in layout and in the order of their keys. The
// body may be nil.
func fingerprint(body *doc.Node, rest ...any) string {
	text := record.Marshal(rest)
	if body != nil {
		text = sorted(body).AppendJSON(text)
	}
	return string(text)
}

func sorted(n *doc.Node) *doc.Node {
	out := &doc.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		out.Items = append(out.Items, sorted(item))
	}
	for _, entry := range n.Fields {
		out.Add(entry.Key, sorted(entry.Value))
	}
	slices.SortFunc(out.Fields, func(a, b doc.Field) int { return strings.Compare(a.Key, b.Key) })
	return out
}
