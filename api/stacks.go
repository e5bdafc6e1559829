package api

import (
	"context"
	"net/http"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/tfstate"
)

const maxInputs, maxReplace, maxAliases = 256, 256, 256

func (s *server) validate(c *call) error {
	inputs := c.query.pairs("input", maxInputs)
	if err := c.query.check(); err != nil {
		return err
	}
	body, _, err := s.body(c, true)
	if err != nil {
		return err
	}
	return c.reply(c.as.Validate(body, inputs))
}

func (s *server) listStacks(c *call) error {
	drifted, paging := c.query.optionalFlag("drifted"), c.query.paging()
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Stacks(ctx, scope, drifted, paging)
	})
}

func (s *server) getStack(c *call) error {
	return c.readRecord(func(scope gateway.Call) (gateway.Answer, error) {
		return s.gateway.Stack(c.Context(), scope, c.param("stack"))
	})
}

func (s *server) getDocument(c *call) error {
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.StackDocument(ctx, scope, c.param("stack"))
	})
}

func (s *server) listMembers(c *call) error {
	paging := c.query.paging()
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Members(ctx, scope, c.param("stack"), paging)
	})
}

func (s *server) getMember(c *call) error {
	address, err := parseAddress(c.param("address"))
	if err != nil {
		return err
	}
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Member(ctx, scope, c.param("stack"), address)
	})
}

func (s *server) listParts(c *call) error {
	paging := c.query.paging()
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Parts(ctx, scope, c.param("type"), c.param("name"), paging)
	})
}

func (s *server) getPlan(c *call) error {
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.SavedPlan(ctx, scope, c.param("stack"), c.param("id"))
	})
}

func parseAddress(text string) (document.Address, error) {
	address, err := document.ParseAddress(text)
	if err != nil {
		return address, problem.New(problem.Malformed, "%v", err)
	}
	return address, nil
}

// declaration starts the order to apply a document, with what the query adds to that.
func (c *call) declaration() gateway.StackOrder {
	d := gateway.StackOrder{Action: gateway.ApplyDocument, Name: c.param("stack"), Inputs: c.query.pairs("input", maxInputs)}
	for _, text := range c.query.all("replace") {
		address, err := document.ParseAddress(text)
		if err != nil {
			c.query.fault("replace: %v", err)
		}
		d.Replace = append(d.Replace, address)
	}
	if len(d.Replace) > maxReplace {
		c.query.fault("replace is given more than %d times", maxReplace)
	}
	return d
}

// writeStack completes a write to a stack with what all of its routes take, and serves it.
func (s *server) writeStack(c *call, o gateway.StackOrder, takesBody bool) (err error) {
	w := gateway.StackWrite{StackOrder: o}
	if err := c.readOptions(&w.Options); err != nil {
		return err
	}
	w.Name, w.AllowDestroy = c.param("stack"), c.query.flag("allow_destroy")
	w.AllowDataLoss, w.Forget = c.query.flag("allow_data_loss"), c.Method == http.MethodDelete && c.query.flag("forget")
	if w.Call, err = c.scope(c.query.flag("reveal")); err != nil {
		return err
	}
	if w.Body, w.Size, err = s.body(c, takesBody); err != nil {
		return err
	}
	if w.Action == gateway.ForgetMember && !w.Forget {
		return problem.New(problem.Malformed, "this route only drops a record, and needs ?forget=true; to destroy a member, take it out of the document")
	}
	answer, err := s.gateway.WriteStack(c.Context(), w)
	if err != nil {
		return err
	}
	return c.answerWrite(w.Options, answer, "/v1/namespaces/"+w.Namespace+"/stacks/"+w.Name)
}

func (s *server) putStack(c *call) error { return s.writeStack(c, c.declaration(), true) }

func (s *server) renewStack(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.RenewStack}, true)
}

func (s *server) deleteStack(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.DeleteStack}, false)
}

func (s *server) applyPlan(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.ApplyPlan, PlanID: c.param("id")}, false)
}

func (s *server) moveMember(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.MoveMember}, true)
}

func (s *server) importMember(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.ImportMember}, true)
}

func (s *server) forgetMember(c *call) error {
	address, err := parseAddress(c.param("address"))
	if err != nil {
		return err
	}
	return s.writeStack(c, gateway.StackOrder{Action: gateway.ForgetMember, Address: address}, false)
}

func (s *server) savePlan(c *call) (err error) {
	w := gateway.StackWrite{StackOrder: c.declaration()}
	if w.Call, err = c.scope(c.query.flag("reveal")); err != nil {
		return err
	}
	if w.Body, _, err = s.body(c, true); err != nil {
		return err
	}
	plan, err := s.gateway.SavePlan(c.Context(), w)
	if err != nil {
		return err
	}
	c.locate("/v1/namespaces/" + w.Namespace + "/stacks/" + w.Name + "/plans/" + plan.ID)
	return c.json(http.StatusCreated, plan)
}

func (s *server) importState(c *call) error {
	return s.writeStack(c, gateway.StackOrder{Action: gateway.ImportState, Aliases: c.query.pairs("alias", maxAliases)}, true)
}

func (s *server) exportConfig(c *call) error {
	return s.export(c, "text/plain; charset=utf-8", func(e *tfstate.Export) []byte { return e.Config })
}

func (s *server) exportState(c *call) error {
	return s.export(c, "application/json", func(e *tfstate.Export) []byte { return e.State })
}

// export serves what the route names: a stack, a resource or the namespace.
func (s *server) export(c *call, contentType string, part func(*tfstate.Export) []byte) error {
	scope, err := c.scope(c.query.flag("reveal")) // it reveals whether or not that is said
	if err != nil {
		return err
	}
	export, err := s.gateway.Export(c.Context(), scope, c.param("type"), c.recordName())
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", contentType)
	_, _ = c.w.Write(part(export)) // if the caller has gone, there is nobody to tell
	return nil
}
