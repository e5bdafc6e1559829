package api

import "net/http"

func (s *server) getFleet(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	status, err := s.fleets.Status(c.Context(), c.as, c.param("fleet"))
	if err != nil {
		return err
	}
	return c.json(http.StatusOK, status)
}

func (s *server) syncFleet(c *call) error {
	allowDataLoss := c.query.flag("allow_data_loss")
	if err := c.query.check(); err != nil {
		return err
	}
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	status, err := s.fleets.Sync(c.Context(), c.as, c.param("fleet"), allowDataLoss)
	if err != nil {
		return err
	}
	return c.json(http.StatusOK, status)
}
