package api

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/logs"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/view"
)

// call is one request on its way through a handler. An error that the handler returns is its answer.
type call struct {
	*http.Request
	w     http.ResponseWriter
	as    gateway.Call // its caller is nil on a public route
	query query

	releases []func() // of what its body holds
}

type handler func(*call) error

// public serves a route that needs no token.
func (s *server) public(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, w: w, query: newQuery(r.URL.RawQuery)}
		c.as = gateway.Call{Snapshot: s.gateway.Snapshot(), RequestID: logs.RequestID(r.Context())}
		if err := c.serve(h); err != nil {
			s.fail(w, r, err)
		}
	}
}

func (c *call) serve(h handler) error {
	defer func() {
		for _, release := range c.releases {
			release()
		}
	}()
	return h(c)
}

// private serves a route to callers who are known.
func (s *server) private(h handler) http.HandlerFunc {
	return s.public(func(c *call) error {
		if err := c.authenticate(); err != nil {
			return err
		}
		ctx, leave, err := s.gateway.Enter(c.Context(), c.as, c.param("namespace"))
		if err != nil {
			return err
		}
		defer leave()
		c.Request = c.WithContext(ctx)
		return h(c)
	})
}

func (c *call) authenticate() (err error) {
	if c.as.Caller, err = c.as.Auth.Authenticate(c.Context(), c.Header.Get("Authorization")); err == nil {
		exchangeOf(c.Context()).caller = c.as.Caller.Subject
	}
	return err
}

// param is a path parameter, or "" if the route has none of that name.
func (c *call) param(name string) string {
	value := chi.URLParam(c.Request, name)
	if c.URL.RawPath != "" { // chi then routes on the escaped path
		if unescaped, err := url.PathUnescape(value); err == nil {
			return unescaped
		}
	}
	return value
}

// scope is the call as the gateway takes it. It checks the names in the path and the whole query, so
// it comes after the handler has read every parameter that it takes.
func (c *call) scope(reveal bool) (gateway.Call, error) {
	for _, what := range []string{"namespace", "name", "stack"} {
		if slices.Contains(chi.RouteContext(c.Context()).URLParams.Keys, what) && (c.param(what) != "" || what == "namespace") {
			if err := gateway.CheckName(what, c.param(what)); err != nil {
				return gateway.Call{}, err
			}
		}
	}
	scope := c.as
	scope.Namespace, scope.Reveal = c.param("namespace"), reveal
	return scope, c.query.check()
}

// reading serves a request whose answer is one value.
func reading(c *call, reveals bool, read func(context.Context, gateway.Call) (any, error)) error {
	scope, err := c.scope(reveals && c.query.flag("reveal"))
	if err != nil {
		return err
	}
	return c.reply(read(c.Context(), scope))
}

// reply answers with what a call gave, unless it failed.
func (c *call) reply(body any, err error) error {
	if err != nil {
		return err
	}
	return c.json(http.StatusOK, body)
}

func (c *call) json(status int, body any) error {
	return writeJSON(c.w, status, "application/json", body)
}

func writeJSON(w http.ResponseWriter, status int, contentType string, body any) error {
	text, err := view.Encode(body)
	if err == nil {
		writeBody(w, status, contentType, text)
	}
	return err
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // if the caller has gone, there is nobody to tell
}

const challenge = `Bearer realm="tofugate"`

// fail is the one place where an error becomes a response.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := gateway.Problem(err)
	exchangeOf(r.Context()).problem = p
	if p.Retryable {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(p.RetryAfter.Seconds())))))
	}
	if p.Code == problem.Unauthenticated && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", challenge)
	}
	shown := view.Problem(p, logs.RequestID(r.Context()), s.config.BasePath)
	_ = writeJSON(w, p.Status, "application/problem+json", shown) // plain data, which encodes
}
