package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

func whoami(c *call) error {
	if err := c.query.check(); err != nil {
		return err
	}
	return c.json(http.StatusOK, gateway.Whoami(c.as.Caller))
}

func (s *server) namespaces(c *call) error {
	paging := c.query.paging()
	if err := c.query.check(); err != nil {
		return err
	}
	return c.reply(s.gateway.Namespaces(c.Context(), c.as, paging))
}

// refuseForeign keeps a web page from driving a gateway that asks for no token: directly, which its
// Origin shows, or by pointing a name of its own at loopback, which its Host shows.
func (s *server) refuseForeign(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch cfg := s.gateway.Snapshot().Config; {
		case cfg.Auth != nil:
			next.ServeHTTP(w, r)
		case !cfg.AuthNone && !isLoopback(r.Host):
			s.fail(w, r, problem.New(problem.Forbidden, "without `auth`, the gateway answers only to a loopback Host"))
		case fromAnotherSite(r):
			s.fail(w, r, problem.New(problem.Forbidden, "without `auth`, the gateway refuses requests from another Origin"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func fromAnotherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(u.Host, r.Host)
	}
	// A browser sends no Origin with a plain GET, such as an image's. A link that is followed is fine.
	return sentByAnotherSite(r) && r.Header.Get("Sec-Fetch-Mode") != "navigate"
}

func sentByAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "cross-site" || site == "same-site"
}
