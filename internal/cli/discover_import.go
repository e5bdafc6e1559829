package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tofugate/tofugate/api/client"
)

// What can become of a discovered object.
const (
	resultHeld     = "held"
	resultImported = "imported"
	resultPlanned  = "planned"
	resultFailed   = "failed"
	resultAwaiting = "awaiting_approval"
)

// nameAttempts bounds how often an import tries another name because someone else has just taken its own.
const nameAttempts = 5

// importResult is a discovered object, and what became of it. Its Name is the one that was tried.
type importResult struct {
	client.Discovered
	Result    string          `json:"result"`
	Operation string          `json:"operation,omitempty"` // the one that awaits approval
	Warnings  []string        `json:"warnings,omitempty"`
	Error     *client.Problem `json:"error,omitempty"`
}

// importer imports objects of one type as resources.
type importer struct {
	client         *client.Client
	namespace, typ string
	dryRun         bool
	taken          takenNames
}

// importAll imports each object that no record holds. Only an interrupt stops it early.
func (s *session) importAll(ctx context.Context, typ string, objects []*client.Discovered, dryRun bool) error {
	i := importer{client: s.client, namespace: s.namespace, typ: typ, dryRun: dryRun, taken: takenNames{}}
	// If-None-Match alone would not do: it lets a write into a record whose create was cut off.
	for r, err := range s.client.List(ctx, s.namespace, typ, largePages) {
		if err != nil {
			return err
		}
		i.taken[r.Name] = true
	}
	results, counts := []importResult{}, map[string]int{}
	for _, object := range objects {
		if ctx.Err() != nil {
			break
		}
		result := i.importOne(ctx, object)
		results = append(results, result)
		counts[result.Result]++
		s.reportImport(typ, result)
	}
	err := s.show(results, func() {
		done := fmt.Sprint(counts[resultImported], " imported")
		if dryRun {
			done = fmt.Sprint(counts[resultPlanned], " to import")
		}
		if n := counts[resultAwaiting]; n > 0 {
			done += fmt.Sprint(", ", n, " awaiting approval")
		}
		s.out.line("%s, %d held already, %d failed.", done, counts[resultHeld], counts[resultFailed])
	})
	switch {
	case len(results) < len(objects):
		return fmt.Errorf("stopped after %d of %d objects: %w", len(results), len(objects), ctx.Err())
	case err == nil && counts[resultFailed] > 0:
		return exitCode(1)
	case err == nil && counts[resultAwaiting] > 0:
		return exitAwaiting
	}
	return err
}

func (i importer) importOne(ctx context.Context, object *client.Discovered) importResult {
	result := importResult{Discovered: *object, Result: resultHeld}
	if object.Record != "" {
		return result
	}
	name, resource, err := i.put(ctx, object)
	result.Name = name
	switch awaiting, waits := errors.AsType[*client.AwaitingApproval](err); {
	case waits:
		result.Result, result.Operation = resultAwaiting, awaiting.Operation.ID
	case err != nil:
		result.Result, result.Error = resultFailed, problemOf(err)
	case i.dryRun:
		result.Result, result.Warnings = resultPlanned, resource.Warnings
	default:
		result.Result, result.Warnings = resultImported, resource.Warnings
		result.Record = i.typ + "/" + name
	}
	if err == nil && !resource.ExpiresAt.IsZero() {
		result.Warnings = append(result.Warnings, "by the namespace's rule it "+expiry(resource.ExpiresAt)+", and its object is then destroyed")
	}
	return result
}

// put imports an object under a name that no resource has, and returns the last name that it tried.
func (i importer) put(ctx context.Context, object *client.Discovered) (name string, r *client.Resource, err error) {
	if len(object.Redacted) > 0 {
		return "", nil, errors.New("its identity is sensitive; add --reveal")
	}
	if object.Name != "" && i.taken[object.Name] {
		return object.Name, nil, fmt.Errorf("the gateway's rules allow it only the name %s, which is taken", object.Name)
	}
	desired := client.Desired{Region: object.Region, ImportIdentity: object.Identity}
	for range nameAttempts {
		name = i.taken.take(cmp.Or(object.Name, nameFrom(object.DisplayName)))
		r, err = i.client.Put(ctx, i.namespace, i.typ, name, desired, client.IfAbsent(), when(i.dryRun, client.DryRun()))
		if object.Name != "" || !hasCode(err, "precondition_failed") {
			break
		}
	}
	return name, r, err
}

// problemOf gives any error the form of the gateway's own. One that is not has no code.
func problemOf(err error) *client.Problem {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p
	}
	return &client.Problem{Detail: err.Error(), Errors: []client.Fault{}}
}

// reportImport tells of one object as soon as it has been dealt with.
func (s *session) reportImport(typ string, r importResult) {
	object := plain(cmp.Or(r.DisplayName, string(r.Identity)))
	switch {
	case r.Result == resultFailed && r.Error.Code == "":
		s.err.notice(red, "Failed to import "+object+":", r.Error.Detail)
	case r.Result == resultFailed:
		s.err.notice(red, "Failed to import "+object+":", r.Error.Detail+" ("+r.Error.Code+")")
	case s.json:
	case r.Result == resultHeld:
		s.out.line("%s", s.out.paint(faint, "Skipped "+object+", which "+plain(r.Record)+" holds"))
	case r.Result == resultAwaiting:
		s.out.line("The import of %s as %s/%s awaits approval, as %s", object, plain(typ), plain(r.Name), plain(r.Operation))
	case r.Result == resultPlanned:
		s.out.line("Would import %s as %s/%s", object, plain(typ), plain(r.Name))
	default:
		s.out.line("Imported %s as %s", object, plain(r.Record))
	}
	if !s.json {
		s.out.warnings(r.Warnings)
	}
}
