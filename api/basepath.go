package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
)

// routeBelowBase routes on the path less base_path. A path that lacks the prefix is routed as it is:
// it comes from a probe, or from a proxy that strips the prefix. The config allows no prefix that a
// route starts with, so the two cannot be confused.
func (s *server) routeBelowBase(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := cmp.Or(r.URL.RawPath, r.URL.Path) // as chi chooses
		if below, ok := strings.CutPrefix(path, s.config.BasePath); ok && (below == "" || below[0] == '/') {
			path = below
		}
		chi.RouteContext(r.Context()).RoutePath = cmp.Or(path, "/")
		next.ServeHTTP(w, r)
	})
}

// locate points the answer at a route.
func (c *call) locate(path string) { c.w.Header().Set("Location", c.as.Config.BasePath+path) }
