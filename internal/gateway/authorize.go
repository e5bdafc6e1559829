package gateway

import (
	"context"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// under is the call as a write with these options takes it. A dry run needs `plan` in place of `write`.
func (c Call) under(o Options) Call {
	if o.DryRun {
		c.Caller, c.dryRun = c.Caller.InDryRun(), true
	}
	return c
}

// need checks a verb, and the reveal grant if the call asks to reveal.
func (c Call) need(verb auth.Verb, typeName string) error {
	if err := c.may(verb, typeName); err != nil || !c.Reveal {
		return err
	}
	return c.may(auth.Reveal, typeName)
}

func (c Call) may(verb auth.Verb, typeName string) error {
	if c.Caller.May(verb, c.Namespace, typeName) {
		return nil
	}
	return problem.New(problem.Forbidden, "%s has no %s grant for %s in the namespace %s%s", c.Caller.Subject, verb, typeName, c.Namespace, c.lesser(verb))
}

// lesser ends a refusal with the lesser verb that would do, if there is one.
func (c Call) lesser(verb auth.Verb) string {
	if c.dryRun && verb == auth.Write {
		return "; for a dry run, a plan grant would do"
	}
	return ""
}

// needAny checks that the caller may read something in the namespace.
func (c Call) needAny() error {
	if c.Caller.MayAny(auth.Read, c.Namespace) {
		return nil
	}
	return problem.New(problem.Forbidden, "%s has no read grant in the namespace %s", c.Caller.Subject, c.Namespace)
}

// needAll checks a verb for some type in the namespace, and that each type of a stack, which may be
// nil, may be read. A stack has no grant of its own: its document and outputs may show a value of any member.
func (c Call) needAll(verb auth.Verb, owner *record.Record) error {
	for _, verb := range []auth.Verb{verb, auth.Reveal} {
		if (verb != auth.Reveal || c.Reveal) && !c.Caller.MayAny(verb, c.Namespace) {
			return problem.New(problem.Forbidden, "%s has no %s grant in the namespace %s%s", c.Caller.Subject, verb, c.Namespace, c.lesser(verb))
		}
	}
	if owner == nil {
		return nil
	}
	return c.needEach(auth.Read, owner.Notes.Types)
}

func (c Call) needEach(verb auth.Verb, typeNames []string) error {
	for _, name := range typeNames {
		if err := c.need(verb, name); err != nil {
			return err
		}
	}
	return nil
}

// auditReveal journals that sensitive values are about to be shown, if they are.
func (g *Gateway) auditReveal(ctx context.Context, c Call, target store.Key) error {
	if !c.Reveal {
		return nil
	}
	op := g.begin(c, "reveal", target, nil)
	defer op.Leave()
	return op.Finish(ctx, journal.Outcome{})
}

func (g *Gateway) begin(c Call, kind string, target store.Key, key *store.Idempotency) *journal.Operation {
	return g.journal.Begin(store.Operation{Kind: kind, Target: target, Caller: c.Caller.Subject, RequestID: c.RequestID}, key)
}

// Whoami describes a caller.
func Whoami(caller *auth.Caller) client.Identity {
	identity := client.Identity{Subject: caller.Subject, Groups: view.List(caller.Groups), Grants: []client.Grant{}}
	for _, grant := range caller.Grants {
		shown := client.Grant{Namespaces: view.List(grant.Namespaces), Types: view.List(grant.Types), Allow: []string{}}
		for _, verb := range grant.Allow {
			shown.Allow = append(shown.Allow, string(verb))
		}
		identity.Grants = append(identity.Grants, shown)
	}
	return identity
}
