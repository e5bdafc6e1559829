package api

import (
	"context"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/tfstate"
)

const maxAliases = 256

func (s *server) importState(c *call) error {
	aliases := c.query.pairs("alias", maxAliases)
	return s.writeStack(c, true, func(ctx context.Context, w gateway.StackWrite, state *doc.Node) (gateway.Answer, error) {
		return s.gateway.ImportState(ctx, w, state, aliases)
	})
}

func (s *server) exportConfig(c *call) error {
	return s.export(c, "text/plain; charset=utf-8", func(e *tfstate.Export) []byte { return e.Config })
}

func (s *server) exportState(c *call) error {
	return s.export(c, "application/json", func(e *tfstate.Export) []byte { return e.State })
}

// export serves a stack, or the namespace if the route names no stack.
func (s *server) export(c *call, contentType string, part func(*tfstate.Export) []byte) error {
	scope, err := c.scope(c.query.flag("reveal")) // it reveals whether or not that is said
	if err != nil {
		return err
	}
	export, err := s.gateway.Export(c.Context(), scope, c.param("stack"))
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", contentType)
	_, _ = c.w.Write(part(export)) // if the caller has gone, there is nobody to tell
	return nil
}
