package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/tofugate/tofugate/internal/agent"
	"github.com/tofugate/tofugate/internal/problem"
)

const mcpPath, metadataPath = "/mcp", "/.well-known/oauth-protected-resource"

// routeMCP adds the routes that openapi.yaml does not describe, since they have standards of their own.
func (s *server) routeMCP(r chi.Router) {
	tools := agent.New(s.gateway)
	r.Handle(mcpPath, s.public(func(c *call) error { return s.mcp(c, tools) }))
	r.Get(metadataPath+mcpPath, s.public(resourceMetadata))
	if base := s.config.BasePath; base != "" { // which is where RFC 9728 has a client look, if it has not been told
		r.Get(metadataPath+base+mcpPath, s.public(resourceMetadata))
	}
}

func (s *server) mcp(c *call, tools *agent.Server) error {
	if c.as.Config.MCP == nil {
		return problem.New(problem.NotFound, "this gateway serves no MCP, since its config has no `mcp`")
	}
	if fromAnotherSite(c.Request) {
		return problem.New(problem.Forbidden, "%s refuses requests from another Origin", mcpPath)
	}
	if err := c.authenticate(); err != nil {
		if problem.Is(err, problem.Unauthenticated) && c.issuers() != nil {
			metadata := strings.TrimSuffix(c.mcpURL(), mcpPath) + metadataPath + mcpPath
			c.w.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s, resource_metadata=%q`, challenge, metadata))
		}
		return err
	}
	message, err := s.read(c)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) { // the SDK would run them all at once
		return problem.New(problem.Malformed, "%s takes one message in a request, and no batch", mcpPath)
	}
	c.Body = io.NopCloser(bytes.NewReader(message))
	tools.Serve(c.w, agent.Request{Request: c.Request, Call: c.as, Report: exchangeOf(c.Context()).reportTool})
	return nil
}

// resourceMetadata tells a client who gives out tokens for /mcp (RFC 9728).
func resourceMetadata(c *call) error {
	if c.as.Config.MCP == nil || c.issuers() == nil {
		return problem.New(problem.NotFound, "there is no such metadata, since the config lacks `mcp` or `auth.oidc`")
	}
	return c.json(http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: c.mcpURL(), ResourceName: "tofugate", AuthorizationServers: c.issuers(), BearerMethodsSupported: []string{"header"},
	})
}

func (c *call) issuers() (urls []string) {
	if auth := c.as.Config.Auth; auth != nil {
		for _, issuer := range auth.OIDC {
			urls = append(urls, issuer.Issuer)
		}
	}
	return urls
}

// mcpURL is where clients reach /mcp. Unless the config says, that is where this request was sent.
func (c *call) mcpURL() string {
	cfg, scheme := c.as.Config, "http://"
	if cfg.MCP.URL != "" {
		return cfg.MCP.URL
	}
	if c.TLS != nil {
		scheme = "https://"
	}
	return scheme + c.Host + cfg.BasePath + mcpPath
}
