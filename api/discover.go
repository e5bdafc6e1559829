package api

import (
	"context"
	"net/http"

	"github.com/tofugate/tofugate/internal/gateway"
)

func (s *server) discover(c *call) error {
	d := gateway.Discovery{Type: c.param("type"), Region: c.query.text("region"), Paging: c.query.paging()}
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (_ any, err error) {
		// A filter that came with a GET is refused, or it would seem to have picked everything.
		if d.Body, _, err = s.body(c, c.Method == http.MethodPost); err != nil {
			return nil, err
		}
		return s.gateway.Discover(ctx, scope, d)
	})
}
