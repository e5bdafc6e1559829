package api

import (
	"net/http"

	"github.com/tofugate/tofugate/internal/gateway"
)

func (s *server) startRollout(c *call) error {
	var o gateway.Options
	if err := c.readOptions(&o); err != nil {
		return err
	}
	scope, err := c.scope(false)
	if err != nil {
		return err
	}
	body, _, err := s.body(c, true)
	if err != nil {
		return err
	}
	rollout, replayed, err := s.gateway.StartRollout(c.Context(), scope, o, body)
	if err != nil || o.DryRun {
		return c.reply(rollout, err)
	}
	c.markReplay(replayed)
	c.locate("/v1/rollouts/" + rollout.ID)
	return c.json(http.StatusAccepted, rollout)
}

func (s *server) listRollouts(c *call) error {
	paging := c.query.paging()
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.gateway.Rollouts(c.Context(), c.as, paging))
}

func (s *server) getRollout(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.gateway.Rollout(c.Context(), c.as, c.param("id")))
}

func (s *server) cancelRollout(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	return c.reply(s.gateway.CancelRollout(c.Context(), c.as, c.param("id")))
}

func (s *server) emptyNamespace(c *call) (err error) {
	e := gateway.Emptying{Confirm: c.query.text("confirm"), Manager: s.fleets.Manager}
	if err := c.readOptions(&e.Options); err != nil {
		return err
	}
	e.Forget, e.AllowDataLoss = c.query.flag("forget"), c.query.flag("allow_data_loss")
	if e.Call, err = c.scope(false); err != nil {
		return err
	}
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	answer, err := s.gateway.Empty(c.Context(), e)
	if err != nil {
		return err
	}
	if answer.Pending { // there is no record to show
		c.markReplay(answer.Replayed)
		c.locateOperation(answer.Operation)
		c.w.WriteHeader(http.StatusAccepted)
		return nil
	}
	return c.answerWrite(e.Options, answer, "")
}
