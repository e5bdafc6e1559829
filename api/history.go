package api

import (
	"cmp"
	"context"
	"strconv"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

// recordName is the name of the resource or of the stack that the route is about.
func (c *call) recordName() string { return cmp.Or(c.param("stack"), c.param("name")) }

func (c *call) revision() (int64, error) {
	number, err := strconv.ParseUint(c.param("revision"), 10, 63)
	if err != nil || number == 0 {
		return 0, problem.New(problem.Malformed, "the revision %.80q must be a whole number, 1 or more", c.param("revision"))
	}
	return int64(number), nil
}

func (s *server) listRevisions(c *call) error {
	paging := c.query.paging()
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Revisions(ctx, scope, c.param("type"), c.recordName(), paging)
	})
}

func (s *server) getRevision(c *call) error {
	number, err := c.revision()
	if err != nil {
		return err
	}
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.Revision(ctx, scope, c.param("type"), c.recordName(), number)
	})
}

func (s *server) restore(c *call) (err error) {
	o := gateway.Order{Method: gateway.Put}
	if o.Revision, err = c.revision(); err != nil {
		return err
	}
	return s.writeResource(c, o)
}

func (s *server) restoreStack(c *call) (err error) {
	o := gateway.StackOrder{Action: gateway.RestoreStack}
	if o.Revision, err = c.revision(); err != nil {
		return err
	}
	return s.writeStack(c, o, false)
}
