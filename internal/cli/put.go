package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

// resourceWrite is a put or a patch, as its flags have it.
type resourceWrite struct {
	patch, dryRun              bool
	labels, unset, unsetLabels []string
	consent                    consent
}

func putCommand() *cobra.Command {
	w := &resourceWrite{}
	s := w.command("put", "Create a resource, or give one a whole new spec")
	s.Long = "Create a resource, or give one a whole new spec. Attributes and labels that are left out are removed, except\n" +
		"for sensitive values: to change only some, use `patch`. It shows the change, and asks before a replacement.\n\n" + aboutAssignments
	s.Example = "  tofugate put -n acme random_integer/port min=1024 max=65535 --label team=sre\n" +
		"  tofugate put -n acme random_integer/port -f port.yaml --dry-run\n" +
		"  tofugate put -n acme aws_iam_role/deploy --import deploy"
	s.Flags().String("import", "", "adopt the object that the provider knows by this `ID`")
	s.completions["TYPE/NAME"] = s.completeNewResource
	return s.Command
}

func patchCommand() *cobra.Command {
	w := &resourceWrite{patch: true}
	s := w.command("patch", "Change some of a resource's attributes")
	s.Long = "Change some of a resource's attributes, and keep the others. It shows the change, and asks before a replacement.\n" +
		"With nothing to change, it brings an object that has drifted back to its spec. In a file, a null unsets.\n\n" + aboutAssignments
	s.Example = "  tofugate patch -n acme database/orders size=20 tags.team=sre\n" +
		"  tofugate patch -n acme database/orders --unset tags.team --ttl 3d"
	s.Flags().StringArrayVar(&w.unset, "unset", nil, "take an `ATTRIBUTE` or a list's item out of the spec, before any is set; may be repeated")
	s.Flags().StringArrayVar(&w.unsetLabels, "unset-label", nil, "remove the label with this `KEY`; may be repeated")
	s.completeFlag("unset", func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return s.completePath(args, resourceKind, prefix)
	})
	return s.Command
}

func (w *resourceWrite) command(name, short string) *session {
	s := newSession(name+" TYPE/NAME [ATTRIBUTE=VALUE]...", short, func(s *session, ctx context.Context, args []string) error {
		return s.writeResource(ctx, w, args)
	}).inNamespace().revealing().takingBody()
	flags := s.Flags()
	flags.StringArrayVarP(&w.labels, "label", "l", nil, "set a label, as `KEY=VALUE`; may be repeated")
	flags.String("ttl", "", "delete it after this `DURATION`, such as 90m or 3d; or never")
	flags.String("region", "", "one of the provider's regions; a new one is a replacement")
	flags.BoolVar(&w.dryRun, "dry-run", false, "only show what it would do")
	w.consent.addFlags(s)
	s.completions = map[string]cobra.CompletionFunc{"TYPE/NAME": s.completeResource, "ATTRIBUTE=VALUE": s.completeAssignment(resourceKind)}
	return s
}

func (s *session) writeResource(ctx context.Context, w *resourceWrite, args []string) error {
	t, err := parseResource(args[0], "apply -f FILE")
	if err != nil {
		return err
	}
	assignments, err := w.assignments(args[1:])
	if err != nil {
		return err
	}
	typ, err := fetchType(ctx, s.client, t.typ, resourceKind)
	if err != nil {
		return err
	}
	// The write is held to this reading, so that what runs is what was shown.
	now, err := s.client.Get(ctx, s.namespace, t.typ, t.name)
	unchanged := client.IfAbsent()
	if err == nil {
		unchanged = client.IfMatch(now.ETag)
	} else if w.patch || !hasCode(err, "not_found") {
		return err
	}
	body, err := s.bodyOf(ctx, w, typ, now, assignments)
	if err != nil {
		return err
	}
	send := s.client.PutBody
	if w.patch {
		send = s.client.Patch
	}
	return s.showAndWrite(ctx, w, now, func(ctx context.Context, options ...client.Option) (*client.Resource, error) {
		r, err := send(ctx, s.namespace, t.typ, t.name, body, append(options, unchanged, s.revealed())...)
		return r, placeFaults(err, body)
	})
}

func (w *resourceWrite) assignments(args []string) ([]assignment, error) {
	var unsets []assignment
	for _, text := range w.unset {
		path, err := parsePath(text)
		if err != nil {
			return nil, err
		}
		unsets = append(unsets, assignment{path: path, unset: true})
	}
	// A list's last items go first, so that each index means the item that the user saw.
	slices.SortFunc(unsets, func(a, b assignment) int { return slices.CompareFunc(b.path, a.path, compareSteps) })
	unsets = slices.CompactFunc(unsets, func(a, b assignment) bool { return slices.Equal(a.path, b.path) })
	sets, err := parseAssignments(args)
	return append(unsets, sets...), err
}

// bodyOf joins the file, the arguments and the flags. Now is nil if there is no such resource yet.
func (s *session) bodyOf(ctx context.Context, w *resourceWrite, t *servedType, now *client.Resource, assignments []assignment) (body *doc.Node, err error) {
	stored := doc.NewMap()
	if now != nil {
		if stored, err = doc.ParseStored(now.Spec); err != nil {
			return nil, err
		}
	}
	if w.patch {
		body, err = s.readBody(ctx, t, assignments, stored)
	} else {
		body, err = s.readBody(ctx, t, assignments, nil)
	}
	if err != nil {
		return nil, err
	}
	for i := 0; w.patch && i < len(assignments); i++ {
		if err := assignments[i].checkSecrets(body, stored, now.Redacted, t.spec); err != nil {
			return nil, err
		}
	}
	if body, err = s.addFlagsToBody(body, w); err != nil {
		return nil, err
	}
	imports := !body.Get("import_id").IsNull() || !body.Get("import_identity").IsNull()
	switch {
	case w.patch || imports || body.Get("spec") != nil:
		return body, nil
	case len(stored.Fields) > 0:
		return nil, errors.New("put would empty the spec, since it was given none; to keep it, use `tofugate patch`")
	}
	return withValue(body, "spec", doc.NewMap()), nil
}

func (s *session) addFlagsToBody(body *doc.Node, w *resourceWrite) (*doc.Node, error) {
	null := &doc.Node{Kind: doc.Null}
	for _, key := range w.unsetLabels {
		body = withValue(body, "labels", withValue(body.Get("labels"), key, null))
	}
	for _, pair := range w.labels {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--label must have the form KEY=VALUE, and %q does not", pair)
		}
		body = withValue(body, "labels", withValue(body.Get("labels"), key, doc.Text(value)))
	}
	return s.withKeyFlags(body), nil
}

// withKeyFlags sets each key of a body that the command has a flag for, if that was given.
func (s *session) withKeyFlags(body *doc.Node) *doc.Node {
	for _, names := range [][2]string{{"import", "import_id"}, {"region", "region"}, {"ttl", "ttl"}} {
		flag := s.Flags().Lookup(names[0])
		if flag == nil || !flag.Changed {
			continue
		}
		value := doc.Text(flag.Value.String()) // even if empty, as from a variable that is not set
		if flag.Name == "ttl" && value.Text == "never" {
			value = &doc.Node{Kind: doc.Null}
		}
		body = withValue(body, names[1], value)
	}
	return body
}

// showAndWrite shows a dry run of a write, gets consent to what it destroys, and follows it to its end.
func (s *session) showAndWrite(ctx context.Context, w *resourceWrite, now *client.Resource, send func(context.Context, ...client.Option) (*client.Resource, error)) error {
	preview, err := send(ctx, client.DryRun())
	if err != nil {
		return err
	}
	change := preview.Change
	plan := planOfChange(change, preview.Warnings)
	touchesObject := change.Action != "none" || change.ImportID != nil
	if !s.json {
		s.out.recordChanges(now, preview)
		if !touchesObject {
			s.out.line("The object needs no change.")
			s.out.warnings(plan.Warnings)
		}
	}
	if w.dryRun {
		return s.show(plan, func() {
			if touchesObject {
				s.out.plan(plan)
			}
		})
	}
	if touchesObject {
		if err := s.approve(ctx, plan, w.consent); err != nil {
			return err
		}
	}
	var r *client.Resource
	_, err = s.watch(ctx, func(ctx context.Context, options ...client.Option) (_ *client.Stack, err error) {
		r, err = send(ctx, append(options, when(destroys(change), client.AllowReplace()), when(change.LosesData, client.AllowDataLoss()))...)
		return nil, err
	})
	if err != nil {
		return err
	}
	return s.show(r, func() { s.out.written(now, preview, r) })
}

// recordChanges shows what a plan does not, since it compares states: labels, a blueprint's inputs and the date of
// expiry. Now is nil if there is no such resource yet.
func (p *printer) recordChanges(now, preview *client.Resource) {
	now = cmp.Or(now, &client.Resource{})
	show := func(what string, before, after map[string]any) {
		if len(before)+len(after) > 0 && !equal(before, after) {
			p.line("%s", p.paint(bold, "Changes to "+what+":"))
			diff{printer: p}.fields(0, "", before, after)
			p.line("")
		}
	}
	state := redacted(preview.State, "", nil)
	inputs := func(r *client.Resource) map[string]any {
		spec := redacted(r.Spec, "", nil)
		maps.DeleteFunc(spec, func(name string, _ any) bool { _, planned := state[name]; return planned })
		return spec
	}
	show("labels", asObject(now.Labels), asObject(preview.Labels))
	show("inputs", inputs(now), inputs(preview))
	if !now.ExpiresAt.Equal(preview.ExpiresAt) {
		p.line("After this, it %s.\n", expiry(preview.ExpiresAt))
	}
}

// written says what a write did, and gives the attributes that its plan could not.
func (p *printer) written(before, preview, r *client.Resource) {
	p.line("")
	p.warnings(slices.DeleteFunc(r.Warnings, func(w string) bool { return slices.Contains(preview.Warnings, w) }))
	verb := "Updated."
	switch change := preview.Change; {
	case change.ImportID != nil:
		verb = "Imported."
	case change.Action == "create" || before == nil:
		verb = "Created."
	case change.Action == "replace":
		verb = "Replaced."
	case change.Action == "none" && before.Revision == r.Revision && before.ExpiresAt.Equal(r.ExpiresAt):
		verb = "Unchanged."
	}
	summary := fmt.Sprintf("%s/%s has revision %d", r.Type, r.Name, r.Revision)
	if !r.ExpiresAt.IsZero() {
		summary += ", and " + expiry(r.ExpiresAt)
	}
	p.notice(green, verb, summary+".")

	learnt := redacted(r.State, "/state", r.Redacted)
	maps.DeleteFunc(learnt, func(name string, value any) bool {
		return value == nil || !slices.ContainsFunc(preview.Change.Unknown, func(pointer string) bool { return within(pointer, doc.Child("", name)) })
	})
	if len(learnt) > 0 {
		p.line("")
		p.outputs(learnt)
	}
}
