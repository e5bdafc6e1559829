package api

import (
	"context"
	"net/http"
	"time"

	"github.com/tofugate/tofugate/internal/gateway"
)

func (s *server) operations(c *call) error {
	trail := gateway.Trail{
		Target: c.query.text("target"), RequestID: c.query.text("request_id"), Paging: c.query.paging(),
		Status: c.query.choice("status", "running", "succeeded", "failed", "unknown", "awaiting_approval"),
	}
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Operations(ctx, scope, trail)
	})
}

// operation may wait for long, so each reload has it start over. A caller who has lost its token or its
// grant then waits no more.
func (s *server) operation(c *call) error {
	wait, err := preferredWait(c.Header, 0)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(min(wait, max(c.as.Config.Wait, time.Minute)))
	for {
		scope, err := c.scope(false)
		if err != nil {
			return err
		}
		op, err := s.gateway.Operation(c.Context(), scope, c.param("id"), deadline)
		if err != nil || c.as.InForce.Err() == nil {
			return c.reply(op, err)
		}
		c.as.Snapshot = s.gateway.Snapshot()
		if err := c.authenticate(); err != nil {
			return err
		}
	}
}

func (s *server) cancel(c *call) error {
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Cancel(ctx, scope, c.param("id"))
	})
}

// decide answers 202 for an approval after which the operation goes on, or awaits another.
func (s *server) decide(approve bool) handler {
	return func(c *call) error {
		scope, err := c.scope(false)
		if err != nil {
			return err
		}
		verdict := gateway.Verdict{Operation: c.param("id"), Approve: approve}
		if verdict.Wait, err = preferredWait(c.Header, c.as.Config.Wait); err != nil {
			return err
		}
		if verdict.Body, err = s.optionalBody(c); err != nil {
			return err
		}
		op, err := s.gateway.Decide(c.Context(), scope, verdict)
		if err != nil || op.FinishedAt != nil {
			return c.reply(op, err)
		}
		c.locateOperation(op.ID)
		return c.json(http.StatusAccepted, op)
	}
}

func (c *call) locateOperation(id string) {
	c.locate("/v1/namespaces/" + c.param("namespace") + "/operations/" + id)
}
