package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// A claim's text is a stored format: it is hashed, and must hash the same in every release.
const (
	objectClaim    = "object "
	uniqueClaim    = "unique "
	serializeClaim = "turn "
)

// claim gives a record the claims that its spec calls for: its unique values, and its object under
// each name that it may be imported by.
func (p *planner) claim(s *session, r *catalog.Resolved, goal *record.Record) {
	ids := []string{r.ImportID}
	switch {
	case p.Action == tofu.Replace || !p.object.Exists():
	case p.Imports:
		ids = s.importedIDs(r, p.ImportID, p.object)
		goal.ImportedAs = p.ImportID
		if !s.typ.SharedIDs && catalog.ID(p.object.Value) == "" {
			goal.ClaimedID = p.ImportID // with an id, holders finds the record from now on
		}
	default:
		goal.ImportedAs, goal.ClaimedID = p.Prior.ImportedAs, p.Prior.ClaimedID
		ids = append(ids, goal.ClaimedID)
	}
	claims := s.objectClaims(ids)
	p.places = map[string]catalog.Place{}
	for _, unique := range r.Unique {
		claims = append(claims, uniqueClaim+unique.Key)
		p.places[uniqueClaim+unique.Key] = unique.Place
	}
	goal.Claims = record.Union(claims)
}

// importedIDs lists what an import claims its object by, when it was asked for by an id or an identity.
func (s *session) importedIDs(r *catalog.Resolved, asked string, object tofu.Object) []string {
	if s.typ.SharedIDs {
		return []string{r.ImportID}
	}
	return []string{r.ImportID, asked, objectID(object)}
}

// objectClaims returns the claims on the object with these ids, of which any may be empty.
func (s *session) objectClaims(ids []string) (claims []string) {
	for _, id := range ids {
		if id == "" {
			continue
		}
		for _, backend := range s.loan.Backends() {
			claims = append(claims, fmt.Sprintf("%s%q %s %q", objectClaim, backend, s.typ.Name, id))
		}
	}
	return record.Union(claims)
}

// Clash is the problem with a claim of the change that another record holds. It never names a
// record of another namespace.
func (c *Change) Clash(claim string, holder *record.Row) *problem.Problem {
	t := c.to.typ
	ours := holder != nil && holder.Namespace == c.to.key.Namespace
	if place, ok := c.places[claim]; ok {
		detail := "must be unique, and is taken"
		if ours {
			detail += " by " + describe(t, holder)
		}
		return problem.Of(problem.AlreadyExists, problem.Fault{Pointer: "/spec" + place.Pointer, Detail: detail})
	}
	switch {
	case ours:
		return heldBy(t, holder)
	case c.Imports:
		return c.notImportable()
	}
	return occupied(t)
}

func describe(t *catalog.Type, r *record.Row) string {
	if r.Parent != "" {
		return "the member " + r.Address + " of a stack or blueprint"
	}
	return t.As + "/" + r.Name
}

func heldBy(t *catalog.Type, holder *record.Row) *problem.Problem {
	return problem.New(problem.AlreadyExists, "this object belongs to %s", describe(t, holder))
}

func occupied(t *catalog.Type) *problem.Problem {
	return problem.New(problem.AlreadyExists, "this %s exists already; if it is yours, adopt it with import_id", t.As)
}

// refusal explains why the store would not take the change.
func (c *Change) refusal(err error) error {
	if taken, ok := errors.AsType[*store.ClaimError](err); ok {
		if taken.Holder == nil {
			return store.ErrStale // it has been let go since, so planning again will do
		}
		return c.Clash(taken.Claim, taken.Holder)
	}
	return err
}

// Check foretells what Apply would refuse beyond what Plan does, and writes nothing. The claims and
// the object of a record for which leaving is true count as free. Leaving may be nil.
func (e *Engine) Check(ctx context.Context, c *Change, leaving func(uid string) bool) error {
	if c.Goal == nil {
		return nil
	}
	vacated := false
	for _, claim := range c.Goal.Claims {
		holder, err := e.journal.Claimant(ctx, claim)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return err
		case leaving != nil && leaving(holder.UID):
			vacated = vacated || strings.HasPrefix(claim, objectClaim)
		case holder.UID != c.Goal.UID:
			return c.Clash(claim, holder)
		}
	}
	if c.vacant == "" || vacated {
		return nil
	}
	return e.read(ctx, c.to, func(ctx context.Context, s *session) error { return c.checkVacant(ctx, s) })
}

// checkVacant makes sure that the change will not take over an object, as some providers silently do.
func (c *Change) checkVacant(ctx context.Context, s *session) error {
	s.secret = record.Union(s.secret, c.secret())
	s.see(c.resolved.Config)
	object, err := s.find(ctx, rules.Import, c.vacant)
	switch {
	case problem.Is(err, problem.ImportNotSupported):
		return problem.New(problem.ProviderError, "%s has an import_id rule, but its provider cannot import it", s.typ.As)
	case err != nil || !object.Exists():
		return err
	case c.Prior.HasObject() && c.from == c.to && c.Prior.ObjectID != "" && c.Prior.ObjectID == objectID(object):
		return nil // the record's own, under another name
	}
	return c.explainOccupied(ctx, s, occupied(s.typ))
}

// explainOccupied knows one case in which the object in the way may be the record's own: an
// interrupted create that the plan looked for in vain. A retry helps only if it can be found now.
func (c *Change) explainOccupied(ctx context.Context, s *session, p *problem.Problem) error {
	if p.Code != problem.AlreadyExists || c.Prior == nil || c.Prior.Attempt == nil || c.Prior.Attempt.ImportID != c.vacant {
		return p
	}
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	if object, _, err := s.recognize(ctx, c.Prior.Attempt); err == nil && !object.Exists() {
		return outcomeUnknown("the backend says that it exists, but its import_id rule does not find it").Because(p.Unwrap())
	}
	return problem.New(problem.Interrupted, "the interrupted create seems to have finished just now; try again").Because(p.Unwrap())
}
