package cli

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
)

// subject is a resource or a stack, as events and operations name it.
type subject struct{ typ, name string }

func parseSubject(text string) (subject, error) {
	typ, name, ok := strings.Cut(text, "/")
	if !ok {
		return subject{}, fmt.Errorf("%q must have the form TYPE/NAME, or stack/NAME", text)
	}
	return subject{typ, name}, nil
}

func (t subject) isStack() bool { return t.typ == config.StackName }

func parseRevision(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 1 {
		return 0, fmt.Errorf("the revision %q must be a whole number, 1 or more", text)
	}
	return number, nil
}

// collect reads a list to its end.
func collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

func moment(t time.Time) string { return t.Local().Format(time.RFC3339) }

func historyCommand() *cobra.Command {
	s := newSession("history TYPE/NAME [REVISION]", "List the revisions of a resource or a stack, or show one", (*session).history).inNamespace().revealing()
	s.Example = "  tofugate history -n acme database/orders\n  tofugate history -n acme stack/web 3"
	return s.Command
}

func (s *session) history(ctx context.Context, args []string) error {
	t, err := parseSubject(args[0])
	if err != nil {
		return err
	}
	if len(args) > 1 {
		return s.showRevision(ctx, t, args[1])
	}
	list := s.client.Revisions(ctx, s.namespace, t.typ, t.name, s.revealed())
	if t.isStack() {
		list = s.client.StackRevisions(ctx, s.namespace, t.name, s.revealed())
	}
	revisions, err := collect(list)
	if err != nil {
		return err
	}
	return s.show(revisions, func() {
		rows := [][]string{{"REVISION", "AT", "BY", "OPERATION", "CHANGED"}}
		for i, r := range revisions {
			changed := ""
			if i+1 < len(revisions) {
				changed = strings.Join(changedBetween(revisions[i+1], r), ", ")
			}
			rows = append(rows, []string{strconv.FormatInt(r.Revision, 10), moment(r.At), r.Subject, r.Operation, changed})
		}
		s.out.table(rows)
	})
}

// changedBetween names what can be seen to differ between two revisions.
func changedBetween(before, after *client.Revision) (names []string) {
	was, is := redacted(before.Spec, "", nil), redacted(after.Spec, "", nil)
	for _, spec := range []map[string]any{was, is} {
		for name := range spec {
			if !equal(was[name], is[name]) {
				names = append(names, name)
			}
		}
	}
	for name, differs := range map[string]bool{
		"(document)": !equal(before.Document, after.Document), "(labels)": !equal(before.Labels, after.Labels), "(refs)": !equal(before.Refs, after.Refs),
	} {
		if differs {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *session) showRevision(ctx context.Context, t subject, text string) error {
	number, err := parseRevision(text)
	if err != nil {
		return err
	}
	var r *client.Revision
	if t.isStack() {
		r, err = s.client.StackRevision(ctx, s.namespace, t.name, number, s.revealed())
	} else {
		r, err = s.client.Revision(ctx, s.namespace, t.typ, t.name, number, s.revealed())
	}
	if err != nil {
		return err
	}
	return s.show(r, func() {
		s.out.line("%s", s.out.paint(bold, plain(fmt.Sprintf("# revision %d, by %s at %s (%s)", r.Revision, r.Subject, moment(r.At), r.Operation))))
		if r.Document != nil {
			s.out.block("document", redacted(r.Document, "", nil))
		} else {
			s.out.block("spec", redacted(r.Spec, "/spec", r.Redacted))
		}
		s.out.block("state", redacted(r.State, "/state", r.Redacted))
	})
}

func restoreCommand() *cobra.Command {
	var c consent
	var dryRun bool
	s := newSession("restore TYPE/NAME REVISION", "Make a resource or a stack as one of its revisions was", func(s *session, ctx context.Context, args []string) error {
		t, err := parseSubject(args[0])
		if err != nil {
			return err
		}
		number, err := parseRevision(args[1])
		if err != nil {
			return err
		}
		prepare := s.prepareRestore
		if t.isStack() {
			prepare = s.prepareStackRestore
		}
		plan, restore, err := prepare(ctx, t, number)
		if err != nil {
			return err
		}
		if dryRun {
			return s.show(plan, func() { s.out.plan(plan) })
		}
		if err := s.approve(ctx, plan, c); err != nil {
			return err
		}
		result, revision, err := restore(slices.ContainsFunc(plan.Changes, destroys), when(slices.ContainsFunc(plan.Changes, losesData), client.AllowDataLoss()))
		if err != nil {
			return err
		}
		return s.show(result, func() {
			s.out.line("\n%s %s is as it was at revision %d, and now has revision %d.", s.out.paint(green, "Restored."), plain(args[0]), number, revision)
		})
	}).inNamespace().revealing()
	s.Example = "  tofugate restore -n acme database/orders 3"
	s.Flags().BoolVar(&dryRun, "dry-run", false, "only show what it would do")
	c.addFlags(s)
	return s.Command
}

// restorer does what a plan has shown, unless the record has been written since. It returns the record and
// its new revision.
type restorer func(mayDestroy bool, dataLoss client.Option) (any, int64, error)

func (s *session) prepareRestore(ctx context.Context, t subject, number int64) (*client.Plan, restorer, error) {
	now, err := s.client.Get(ctx, s.namespace, t.typ, t.name)
	if err != nil {
		return nil, nil, err
	}
	restore := func(options ...client.Option) (*client.Resource, error) {
		return s.client.Restore(ctx, s.namespace, t.typ, t.name, number, append(options, client.IfMatch(now.ETag), s.revealed())...)
	}
	preview, err := restore(client.DryRun())
	if err != nil {
		return nil, nil, err
	}
	if !s.json {
		s.out.recordChanges(now, preview)
	}
	return planOfChange(preview.Change, preview.Warnings), func(mayDestroy bool, dataLoss client.Option) (any, int64, error) {
		r, err := restore(when(mayDestroy, client.AllowReplace()), dataLoss)
		if err != nil {
			return nil, 0, err
		}
		return r, r.Revision, nil
	}, nil
}

func (s *session) prepareStackRestore(ctx context.Context, t subject, number int64) (*client.Plan, restorer, error) {
	now, err := s.client.Stack(ctx, s.namespace, t.name)
	if err != nil {
		return nil, nil, err
	}
	restore := func(ctx context.Context, options ...client.Option) (*client.Stack, error) {
		return s.client.RestoreStack(ctx, s.namespace, t.name, number, append(options, client.IfMatch(now.ETag), s.revealed())...)
	}
	plan, err := planOf(restore(ctx, client.DryRun()))
	return plan, func(mayDestroy bool, dataLoss client.Option) (any, int64, error) {
		stack, err := s.watch(ctx, func(ctx context.Context, options ...client.Option) (*client.Stack, error) {
			return restore(ctx, append(options, when(mayDestroy, client.AllowDestroy()), dataLoss)...)
		})
		if err != nil {
			return nil, 0, err
		}
		return stack, stack.Revision, nil
	}, err
}

// planOfChange is a change to one resource as a plan, to be shown and agreed to as any other.
func planOfChange(c *client.Change, warnings []string) *client.Plan {
	one := func(action string) int {
		if c.Action == action {
			return 1
		}
		return 0
	}
	summary := client.Summary{Create: one("create"), Update: one("update"), Replace: one("replace"), Delete: one("delete")}
	return &client.Plan{Summary: summary, Changes: []*client.Change{c}, Hints: []string{}, Warnings: warnings}
}
