package testenv

import (
	"crypto/rand"
	"net/http/httptest"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv/grafana"
)

// A GrafanaServer is a fake of Grafana's API on loopback.
type GrafanaServer struct {
	*grafana.Server
	URL  string
	Auth string // The user:password of an administrator of every organization.
}

// Grafana starts a fake of the test's own.
func Grafana(t testing.TB) *GrafanaServer {
	t.Helper()
	SkipIfShort(t, "needs Grafana")
	fake, password := grafana.New(), rand.Text()
	fake.AddUser("admin", password)
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	return &GrafanaServer{Server: fake, URL: server.URL, Auth: "admin:" + password}
}
