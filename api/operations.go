package api

import (
	"context"

	"github.com/tofugate/tofugate/internal/gateway"
)

func (s *server) operations(c *call) error {
	trail := gateway.Trail{
		Target: c.query.text("target"), RequestID: c.query.text("request_id"), Paging: c.query.paging(),
		Status: c.query.choice("status", "running", "succeeded", "failed", "unknown"),
	}
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Operations(ctx, scope, trail)
	})
}

func (s *server) operation(c *call) error {
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		wait, err := preferredWait(c.Header, 0)
		if err != nil {
			return nil, err
		}
		return s.gateway.Operation(ctx, scope, c.param("id"), wait)
	})
}

func (s *server) cancel(c *call) error {
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Cancel(ctx, scope, c.param("id"))
	})
}
