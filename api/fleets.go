package api

func (s *server) getFleet(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.fleets.Status(c.Context(), c.as, c.param("fleet")))
}

func (s *server) syncFleet(c *call) error {
	allowDataLoss := c.query.flag("allow_data_loss")
	if err := c.query.check(); err != nil {
		return err
	}
	if _, _, err := s.body(c, false); err != nil {
		return err
	}
	return c.reply(s.fleets.Sync(c.Context(), c.as, c.param("fleet"), allowDataLoss))
}
