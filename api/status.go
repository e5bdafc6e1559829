package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/tofugate/tofugate/internal/gateway"
)

func (s *server) status(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.gateway.Status(c.as))
}

func (s *server) processes(c *call) error {
	paging := c.query.paging()
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.gateway.Processes(c.as, paging))
}

func (s *server) retireProcess(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	if err := s.gateway.RetireProcess(c.Context(), c.as, c.param("id")); err != nil {
		return err
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) usage(c *call) error {
	return reading(c, false, func(ctx context.Context, scope gateway.Call) (any, error) { return s.gateway.Usage(ctx, scope) })
}

// protectable serves a route that needs a token only if auth.protect names it.
func (s *server) protectable(name string, h handler) http.HandlerFunc {
	return s.public(func(c *call) error {
		if slices.Contains(c.as.Config.Protect, name) {
			if err := c.authenticate(); err != nil {
				return err
			}
		}
		return h(c)
	})
}
