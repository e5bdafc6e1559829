package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

func (s *server) get(c *call) error {
	refresh := c.query.flag("refresh")
	return c.readRecord(func(scope gateway.Call) (gateway.Answer, error) {
		return s.gateway.Get(c.Context(), scope, c.param("type"), c.param("name"), refresh)
	})
}

func (s *server) list(c *call) error {
	listing := gateway.Listing{
		Type: c.param("type"), Labels: c.query.pairs("label", gateway.MaxLabelFilters), ID: c.query.text("id"), Paging: c.query.paging(),
		Status:  c.query.choice("status", "ready", "creating", "updating", "deleting", "failed", "missing", "unknown"),
		Drifted: c.query.optionalFlag("drifted"), Outdated: c.query.optionalFlag("outdated"),
	}
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		return s.gateway.List(ctx, scope, listing)
	})
}

func (s *server) write(c *call) error { return s.writeResource(c, gateway.Order{}) }

func (s *server) takeOver(c *call) error {
	return s.writeResource(c, gateway.Order{Takeover: &gateway.Takeover{Module: c.query.text("module")}})
}

func (s *server) forgetPart(c *call) error {
	part, err := parseAddress(c.param("address"))
	if err != nil {
		return err
	}
	if !c.query.flag("forget") {
		return problem.New(problem.Malformed, "this route only drops a part's record, and needs ?forget=true")
	}
	return s.writeResource(c, gateway.Order{Part: part})
}

// writeResource completes a write with what all of its routes take.
func (s *server) writeResource(c *call, o gateway.Order) (err error) {
	o.Method, o.Type, o.Name = cmp.Or(o.Method, gateway.Method(c.Method)), c.param("type"), c.param("name")
	w := gateway.Write{Order: o}
	if err := c.readOptions(&w.Options); err != nil {
		return err
	}
	w.AllowReplace, w.AllowDataLoss = c.query.flag("allow_replace"), c.query.flag("allow_data_loss")
	w.Forget = w.Method == gateway.Delete && c.query.flag("forget")
	if w.Call, err = c.scope(c.query.flag("reveal")); err != nil {
		return err
	}
	if w.Body, w.Size, err = s.body(c, w.Method != gateway.Delete && w.Revision == 0); err != nil {
		return err
	}
	answer, err := s.gateway.Write(c.Context(), w)
	if err != nil {
		return err
	}
	return c.answerWrite(w.Options, answer, gateway.Path(w.Namespace, o.Type, answer.Name))
}

// answerWrite answers a write to what is at the given path.
func (c *call) answerWrite(o gateway.Options, r gateway.Answer, path string) error {
	c.markReplay(r.Replayed)
	switch {
	case o.DryRun:
		return c.json(http.StatusOK, r.Body)
	case r.Pending:
		c.locateOperation(r.Operation)
		return c.json(http.StatusAccepted, r.Body)
	case c.Method == http.MethodDelete:
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	c.w.Header().Set("ETag", r.ETag)
	if !r.Created {
		return c.json(http.StatusOK, r.Body)
	}
	c.locate(path)
	return c.json(http.StatusCreated, r.Body)
}

func (c *call) markReplay(replayed bool) {
	if replayed {
		c.w.Header().Set("Idempotent-Replayed", "true")
	}
}

func (s *server) readData(c *call) error {
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		tree, _, err := s.body(c, true)
		if err != nil {
			return nil, err
		}
		return s.gateway.ReadData(ctx, scope, c.param("type"), tree)
	})
}

func (s *server) queryData(c *call) error {
	if c.as.Config.Auth == nil && sentByAnotherSite(c.Request) { // even by a link: a data source may run a program
		return problem.New(problem.Forbidden, "without `auth`, the gateway reads no data source for another site")
	}
	attributes := c.query.allBut("reveal")
	return reading(c, true, func(ctx context.Context, scope gateway.Call) (any, error) {
		if _, _, err := s.body(c, false); err != nil {
			return nil, err
		}
		return s.gateway.QueryData(ctx, scope, c.param("type"), attributes)
	})
}
