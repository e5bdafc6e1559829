// Package api serves a gateway over HTTP: the routes, the problem responses and the OpenAPI document.
// Its handlers are thin. They decide nothing about who may do what, or about what is written.
//
// It exists for the tofugate command. Programs that call a gateway use package client.
package api

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fleet"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/openapi"
	"github.com/tofugate/tofugate/internal/problem"
)

type server struct {
	gateway *gateway.Gateway
	fleets  *fleet.Fleets
	config  *config.Config // as it was at the start; a request goes by its snapshot
	log     *slog.Logger
}

// New returns the handler for every route. Metrics serves /metrics.
func New(g *gateway.Gateway, fleets *fleet.Fleets, cfg *config.Config, metrics http.Handler, log *slog.Logger) http.Handler {
	s := &server{gateway: g, fleets: fleets, config: cfg, log: log}
	routes := s.routes(metrics)
	s.routeMCP(routes)
	return routes
}

// routes must agree with openapi.yaml, and a test holds them to that.
func (s *server) routes(metrics http.Handler) chi.Router {
	r := chi.NewRouter()
	r.Use(s.observe(), s.refuseForeign, s.routeBelowBase, middleware.GetHead)

	r.Get("/healthz", s.public(health))
	r.Get("/readyz", s.public(s.ready))
	r.Get("/metrics", s.protectable(config.ProtectMetrics, func(c *call) error {
		metrics.ServeHTTP(c.w, c.Request)
		return nil
	}))
	r.Get("/openapi.json", s.protectable(config.ProtectOpenAPI, s.describe(openapi.JSON, "application/json")))
	r.Get("/openapi.yaml", s.protectable(config.ProtectOpenAPI, s.describe(openapi.YAML, "application/yaml")))
	r.Get("/", s.public(toBrowser))
	r.Get("/docs", s.public(s.browse))
	r.Get("/docs/{file}", s.public(browserFile))

	r.Get("/v1/whoami", s.private(whoami))
	r.Get("/v1/namespaces", s.private(s.namespaces))
	r.Get("/v1/status", s.private(s.status))
	r.Get("/v1/processes", s.private(s.processes))
	r.Delete("/v1/processes/{id}", s.private(s.retireProcess))
	r.Get("/v1/types", s.private(s.listTypes))
	r.Get("/v1/types/{type}", s.private(s.getType))

	const ns = "/v1/namespaces/{namespace}"
	r.Get(ns, s.private(s.usage))
	r.Delete(ns, s.private(s.emptyNamespace))
	r.Get(ns+"/resources", s.private(s.list))
	r.Get(ns+"/resources/{type}", s.private(s.list))
	r.Post(ns+"/resources/{type}", s.private(s.write))
	r.Get(ns+"/resources/{type}/{name}", s.private(s.get))
	r.Put(ns+"/resources/{type}/{name}", s.private(s.write))
	r.Patch(ns+"/resources/{type}/{name}", s.private(s.write))
	r.Delete(ns+"/resources/{type}/{name}", s.private(s.write))
	r.Get(ns+"/data/{type}", s.private(s.queryData))
	r.Post(ns+"/data/{type}", s.private(s.readData))
	r.Get(ns+"/discover/{type}", s.private(s.discover))
	r.Post(ns+"/discover/{type}", s.private(s.discover))
	r.Get(ns+"/operations", s.private(s.operations))
	r.Get(ns+"/operations/{id}", s.private(s.operation))
	r.Post(ns+"/operations/{id}/cancel", s.private(s.cancel))
	r.Post(ns+"/operations/{id}/approve", s.private(s.decide(true)))
	r.Post(ns+"/operations/{id}/reject", s.private(s.decide(false)))
	r.Get(ns+"/resources/{type}/{name}/parts", s.private(s.listParts))
	r.Delete(ns+"/resources/{type}/{name}/parts/{address}", s.private(s.forgetPart))
	r.Post(ns+"/resources/{type}/{name}/tfstate", s.private(s.takeOver))

	const stack = ns + "/stacks/{stack}"
	r.Get("/schemas/stack.json", s.public(stackSchema))
	r.Get("/v1/cue", s.private(cueDefinitions))
	r.Post("/v1/validate", s.private(s.validate))
	r.Get(ns+"/stacks", s.private(s.listStacks))
	r.Get(stack, s.private(s.getStack))
	r.Put(stack, s.private(s.putStack))
	r.Patch(stack, s.private(s.renewStack))
	r.Delete(stack, s.private(s.deleteStack))
	r.Get(stack+"/document", s.private(s.getDocument))
	r.Post(stack+"/plans", s.private(s.savePlan))
	r.Get(stack+"/plans/{id}", s.private(s.getPlan))
	r.Post(stack+"/plans/{id}/apply", s.private(s.applyPlan))
	r.Get(stack+"/resources", s.private(s.listMembers))
	r.Get(stack+"/resources/{address}", s.private(s.getMember))
	r.Delete(stack+"/resources/{address}", s.private(s.forgetMember))
	r.Post(stack+"/moves", s.private(s.moveMember))
	r.Post(stack+"/imports", s.private(s.importMember))
	r.Post(stack+"/tfstate", s.private(s.importState))
	for _, owner := range []string{stack, ns, ns + "/resources/{type}/{name}"} {
		r.Get(owner+"/export", s.private(s.exportConfig))
		r.Get(owner+"/tfstate", s.private(s.exportState))
	}

	for owner, restore := range map[string]handler{stack: s.restoreStack, ns + "/resources/{type}/{name}": s.restore} {
		r.Get(owner+"/revisions", s.private(s.listRevisions))
		r.Get(owner+"/revisions/{revision}", s.private(s.getRevision))
		r.Post(owner+"/revisions/{revision}/restore", s.private(restore))
	}
	r.Get(ns+"/events", s.private(s.events))
	r.Get("/v1/events", s.private(s.events))

	r.Get("/v1/rollouts", s.private(s.listRollouts))
	r.Post("/v1/rollouts", s.private(s.startRollout))
	r.Get("/v1/rollouts/{id}", s.private(s.getRollout))
	r.Post("/v1/rollouts/{id}/cancel", s.private(s.cancelRollout))

	r.Get("/v1/fleets/{fleet}", s.private(s.getFleet))
	r.Post("/v1/fleets/{fleet}/sync", s.private(s.syncFleet))

	r.NotFound(s.public(noRoute))
	r.MethodNotAllowed(s.public(func(c *call) error { return wrongMethod(c, r) }))
	return r
}

func health(c *call) error {
	return c.json(http.StatusOK, map[string]string{"status": "ok"})
}

func (s *server) ready(c *call) error {
	if err := s.gateway.Ready(c.Context()); err != nil {
		return err
	}
	return health(c)
}

func noRoute(c *call) error {
	return problem.New(problem.NotFound, "there is no route %.200q; resources are at %[2]s/v1/namespaces/{namespace}/resources/{type}/{name}, "+
		"and %[2]s/openapi.json lists every route", c.URL.Path, c.as.Config.BasePath)
}

func wrongMethod(c *call, routes chi.Routes) error {
	var allowed []string
	for _, method := range plainMethods {
		routed := method
		if method == http.MethodHead {
			routed = http.MethodGet
		}
		if routes.Match(chi.NewRouteContext(), routed, chi.RouteContext(c.Context()).RoutePath) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return noRoute(c)
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(problem.MethodNotAllowed, "this route takes %s", strings.Join(allowed, ", "))
}
