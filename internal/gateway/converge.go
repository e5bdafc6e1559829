package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
)

// Convergence asks for a namespace to be as one commit of a fleet says.
type Convergence struct {
	Snapshot            *Snapshot
	Fleet               *config.Fleet
	Namespace, Revision string
	Labels              map[string]string
	Document            *document.Document
	AllowDataLoss       bool
}

// Converged is what a Convergence found, and did.
type Converged struct {
	Changes   []*client.Change
	Withheld  string // why an enforcing fleet has not applied the changes
	Operation string // the one that has applied them, if any has
}

// Converge submits the stack that is named after a fleet, as a dry run unless the fleet enforces. Its
// caller is fleet:NAME, who may do everything in the fleet's namespaces, and its request id is the commit.
func (g *Gateway) Converge(ctx context.Context, c Convergence) (result Converged, err error) {
	caller := auth.Own(auth.FleetPrefix+c.Fleet.Name, c.Fleet.Namespaces...)
	call := Call{Snapshot: c.Snapshot, Caller: caller, RequestID: c.Revision, Namespace: c.Namespace, swept: true}
	var planned *stack.Plan
	o := StackOrder{Options: Options{DryRun: !c.Fleet.Enforce, Errand: converging}, Name: c.Fleet.Name}
	r := g.stackRequest(StackWrite{call, o}, stackTarget{
		kind: "apply", mayCreate: true,
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (_ *stack.Plan, err error) {
			r.Document, r.Labels = c.Document, c.Labels
			r.Origin, r.KeepUnknown = c.Revision, true
			planned, err = s.Plan(ctx, r)
			return planned, err
		},
	})
	r.consent = consent{objects: true, unwanted: true, data: c.AllowDataLoss}
	answer, err := g.submit(g.cpu.For(ctx, c.Namespace), r)
	if planned == nil {
		return result, err
	}
	result = Converged{Changes: view.Changes(planned, false), Operation: answer.Operation}
	switch {
	case answer.Pending:
		return result, journal.ErrUnsettled
	case answer.Operation == "" && problem.Is(err, problem.DestroyNotAllowed):
		result.Withheld = "replacing " + strings.Join(planned.Harm().Replaced, ", ") + " would lose data; to go ahead, sync with allow_data_loss"
		return result, nil
	}
	return result, err
}

// Fleet finds a fleet for a caller who is an admin of every type, wherever the fleet may write.
func (c Call) Fleet(name string) (*config.Fleet, error) {
	var names []string
	var denied error
	for _, f := range c.Config.Fleets {
		// A grant's glob covers the fleet's if it matches it as text.
		allowed := !slices.ContainsFunc(f.Namespaces, func(glob string) bool { return !c.Caller.MayAll(auth.Admin, glob) })
		switch {
		case f.Name == name && allowed:
			return f, nil
		case f.Name == name:
			denied = problem.New(problem.Forbidden, "%s has no admin grant for every type in all of the fleet's namespaces", c.Caller.Subject)
		case allowed:
			names = append(names, f.Name)
		}
	}
	return nil, cmp.Or[error](denied, problem.New(problem.NotFound, "there is no fleet %.80q%s", name, problem.Suggest(name, names)))
}
