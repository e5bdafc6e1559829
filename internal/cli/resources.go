package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

// parseResource is parseSubject for a command that takes no stack. ForStack is the command that does.
func parseResource(text, forStack string) (subject, error) {
	t, err := parseSubject(text)
	if err != nil || t.typ == "" || t.name == "" {
		return subject{}, fmt.Errorf("%q must have the form TYPE/NAME, as in random_pet/rex", text)
	}
	if t.isStack() {
		return subject{}, fmt.Errorf("%s is a stack; use `tofugate %s %s`", text, forStack, t.name)
	}
	return t, nil
}

func listCommand() *cobra.Command {
	var labels []string
	var status string
	s := newSession("list [TYPE]", "List a namespace's resources, or those of one type", func(s *session, ctx context.Context, args []string) error {
		typ := ""
		if len(args) > 0 {
			typ = args[0]
		}
		options := []client.Option{largePages, s.revealed(), when(status != "", client.Where("status", status))}
		for _, pair := range labels {
			options = append(options, client.Where("label", pair))
		}
		resources, err := collect(s.client.List(ctx, s.namespace, typ, options...))
		if err != nil {
			return err
		}
		return s.show(resources, func() {
			rows := [][]string{{"RESOURCE", "STATUS", "REVISION", "UPDATED", "LABELS"}}
			for _, r := range resources {
				rows = append(rows, []string{r.Type + "/" + r.Name, statusOf(r), strconv.FormatInt(r.Revision, 10), moment(r.UpdatedAt), joinPairs(r.Labels)})
			}
			s.out.tableOr(rows, "No resource was found in "+plain(s.namespace)+".")
		})
	}).inNamespace().revealing()
	s.Example = "  tofugate list -n acme\n  tofugate list -n acme database --label team=sre --status failed"
	s.Flags().StringArrayVarP(&labels, "label", "l", nil, "only those with this `KEY=VALUE`; may be repeated")
	s.Flags().StringVar(&status, "status", "", "only those with this `STATUS`: "+strings.Join(resourceStatuses, ", "))
	s.completeFlag("status", cobra.FixedCompletions(resourceStatuses, cobra.ShellCompDirectiveNoFileComp))
	return s.Command
}

var resourceStatuses = []string{"ready", "creating", "updating", "deleting", "failed", "missing", "unknown"}

func statusOf(r *client.Resource) string {
	status := r.Status
	if !r.DriftedAt.IsZero() {
		status += ", drifted"
	}
	if r.Outdated {
		status += ", outdated"
	}
	return status
}

func joinPairs(pairs map[string]string) string {
	var each []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		each = append(each, key+"="+pairs[key])
	}
	return strings.Join(each, ", ")
}

func getCommand() *cobra.Command {
	var refresh bool
	s := newSession("get TYPE/NAME", "Show a resource", func(s *session, ctx context.Context, args []string) error {
		t, err := parseResource(args[0], "state list")
		if err != nil {
			return err
		}
		r, err := s.client.Get(ctx, s.namespace, t.typ, t.name, s.revealed(), when(refresh, client.Refresh()))
		if err != nil {
			return err
		}
		return s.show(r, func() { s.out.resource(r) })
	}).inNamespace().revealing()
	s.Long = "Show a resource: the spec that was asked for, and the state that the provider last reported.\n" +
		"`put -f` takes what --json prints."
	s.Example = "  tofugate get -n acme random_integer/port\n  tofugate get -n acme database/orders --reveal --json | jq -r .state.password"
	s.Flags().BoolVar(&refresh, "refresh", false, "read the object first, and say whether it has drifted")
	s.completions = map[string]cobra.CompletionFunc{"TYPE/NAME": s.completeResource}
	return s.Command
}

func (p *printer) resource(r *client.Resource) {
	facts := []string{statusOf(r), fmt.Sprint("revision ", r.Revision)}
	if r.Region != "" {
		facts = append(facts, "region "+r.Region)
	}
	if !r.ExpiresAt.IsZero() {
		facts = append(facts, expiry(r.ExpiresAt))
	}
	p.line("%s", p.paint(bold, plain(fmt.Sprintf("# %s/%s (%s)", r.Type, r.Name, strings.Join(facts, ", ")))))
	if len(r.Labels) > 0 {
		p.block("labels", asObject(r.Labels))
	}
	if len(r.Refs) > 0 {
		p.block("refs", asObject(r.Refs))
	}
	p.block("spec", redacted(r.Spec, "/spec", r.Redacted))
	p.block("state", redacted(r.State, "/state", r.Redacted))
	if r.Drift != nil {
		p.notice(bold, "Changed since the last write:", cmp.Or(strings.Join(r.Drift, ", "), "nothing"))
	}
	if r.InSync != nil && *r.InSync {
		p.notice(green, "In sync:", "a write of the same spec would do nothing.")
	} else if r.InSync != nil {
		p.notice(yellow, "Out of sync:", "`tofugate patch "+r.Type+"/"+r.Name+"` brings it back to its spec.")
	}
	p.warnings(r.Warnings)
}

func asObject(pairs map[string]string) map[string]any {
	object := map[string]any{}
	for key, value := range pairs {
		object[key] = value
	}
	return object
}

func readCommand() *cobra.Command {
	s := newSession("read TYPE [ATTRIBUTE=VALUE]...", "Read a data source", (*session).readData).inNamespace().revealing().takingBody()
	s.Long = "Read a data source. No record is made.\n\n" + aboutAssignments
	s.Example = "  tofugate describe --data aws_iam_role\n  tofugate read -n acme aws_iam_role name=deploy"
	s.Flags().String("region", "", "the region to read in, if not the default")
	s.completions = map[string]cobra.CompletionFunc{
		"TYPE":            s.completeType(func(t *client.Type) bool { return t.Kind == dataKind }),
		"ATTRIBUTE=VALUE": s.completeAssignment(dataKind),
	}
	return s.Command
}

func (s *session) readData(ctx context.Context, args []string) error {
	assignments, err := parseAssignments(args[1:])
	if err != nil {
		return err
	}
	t, err := fetchType(ctx, s.client, args[0], dataKind)
	if err != nil {
		return err
	}
	body, err := s.readBody(ctx, t, assignments, nil)
	if err != nil {
		return err
	}
	body = s.withKeyFlags(body)
	region, err := s.regionToRead(body)
	if err != nil {
		return err
	}
	data, err := s.client.ReadData(ctx, s.namespace, args[0], body.Get("spec"), client.Where("region", region), s.revealed())
	if err != nil {
		return placeFaults(err, body)
	}
	return s.show(data, func() {
		s.out.block("state", redacted(data.State, "/state", data.Redacted))
		s.out.warnings(data.Warnings)
	})
}

// regionToRead is a body's region, or "". It refuses a key that a read has no use for.
func (s *session) regionToRead(body *doc.Node) (region string, err error) {
	for _, f := range body.Fields {
		switch {
		case f.Key == "spec":
		case f.Key != "region":
			return "", s.source.fault(&doc.Error{Pos: f.Pos, Detail: fmt.Sprintf("read takes only the keys spec and region, not %q", f.Key)})
		case f.Value.Kind == doc.String:
			region = f.Value.Text
		case !f.Value.IsNull():
			return "", s.source.fault(&doc.Error{Pos: f.Pos, Detail: "the region must be a name, not " + f.Value.Kind.String()})
		}
	}
	return region, nil
}
