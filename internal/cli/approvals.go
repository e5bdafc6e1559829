package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

// exitAwaiting ends a command whose write has changed nothing yet, and awaits approval.
const exitAwaiting = exitCode(3)

func approvalsCommand() *cobra.Command {
	return newSession("approvals [OPERATION]", "List the writes that await approval, or show what one would do", (*session).approvals).inNamespace().Command
}

func (s *session) approvals(ctx context.Context, args []string) error {
	if len(args) > 0 {
		op, err := s.client.Operation(ctx, s.namespace, args[0])
		if err != nil {
			return err
		}
		return s.show(op, func() { s.out.petition(op) })
	}
	awaiting, err := collect(s.client.Operations(ctx, s.namespace, client.Where("status", "awaiting_approval")))
	if err != nil {
		return err
	}
	return s.show(awaiting, func() {
		rows := [][]string{{"OPERATION", "KIND", "TARGET", "BY", "AT", "NEEDS"}}
		for _, op := range awaiting {
			rows = append(rows, []string{op.ID, op.Kind, op.Target, op.Caller, moment(op.CreatedAt), needs(op)})
		}
		s.out.tableOr(rows, "No write awaits approval.")
	})
}

// needs names those who must still approve an operation.
func needs(op *client.Operation) string {
	var each []string
	for _, approvers := range op.Approval.Needs {
		each = append(each, strings.Join(slices.Concat(approvers.Subjects, approvers.Groups), " or "))
	}
	return strings.Join(each, ", and ")
}

func (p *printer) petition(op *client.Operation) {
	p.line("%s\n", p.paint(bold, plain("# "+op.Kind+" "+op.Target+", asked for by "+op.Caller+" at "+moment(op.CreatedAt)+": "+op.Status)))
	if op.Approval == nil {
		p.line("It has needed no approval.")
		return
	}
	if goal := op.Approval.Goal; goal != nil {
		asked, _ := json.Marshal(goal) // it was read from JSON
		p.block("asks for", redacted(asked, "", nil))
		p.line("")
	}
	if op.Plan != nil {
		p.plan(op.Plan)
	} else {
		p.plan(planOfChange(op.Change, nil))
	}
	for _, d := range op.Approval.Decisions {
		color, verdict := red, "Rejected"
		if d.Approved {
			color, verdict = green, "Approved"
		}
		p.notice(color, verdict+" by "+plain(d.Subject)+".", d.Comment)
	}
	if len(op.Approval.Needs) > 0 {
		p.line("It needs an approval by %s, before %s.", plain(needs(op)), moment(op.Approval.LapsesAt))
	}
}

func approveCommand() *cobra.Command {
	var comment string
	s := newSession("approve OPERATION", "Approve a write, which then runs", func(s *session, ctx context.Context, args []string) error {
		op, err := s.client.Approve(ctx, s.namespace, args[0], comment)
		if err != nil {
			return err
		}
		return s.show(op, func() {
			if op.Status == "awaiting_approval" {
				s.out.line("Approved. It still needs an approval by %s.", plain(needs(op)))
			} else {
				s.out.line("%s %s", s.out.paint(green, "Approved, and done:"), plain(op.Kind+" "+op.Target))
			}
		})
	}).inNamespace()
	s.Long = "Approve a write, which runs once it has all the approvals that it needs. `tofugate approvals OPERATION` shows what it would do."
	s.Flags().StringVarP(&comment, "comment", "m", "", "for the audit trail")
	return s.Command
}

func rejectCommand() *cobra.Command {
	var comment string
	s := newSession("reject OPERATION", "Reject a write that awaits approval", func(s *session, ctx context.Context, args []string) error {
		op, err := s.client.Reject(ctx, s.namespace, args[0], comment)
		if err != nil {
			return err
		}
		return s.show(op, func() { s.out.line("Rejected: %s", plain(op.Kind+" "+op.Target)) })
	}).inNamespace()
	s.Flags().StringVarP(&comment, "comment", "m", "", "for the requester, and the audit trail")
	return s.Command
}

// reportAwaiting ends a command whose write awaits approval.
func (s *session) reportAwaiting(op *client.Operation) error {
	if s.json {
		_ = s.show(op, nil) // it is told below too
	}
	s.err.notice(yellow, "Not done yet:", "this write awaits approval by "+needs(op)+". They can give it with")
	s.err.line("  tofugate approve -n %s %s", plain(s.namespace), plain(op.ID))
	return exitAwaiting
}
