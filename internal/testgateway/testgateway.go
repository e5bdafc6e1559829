// Package testgateway starts a whole gateway in a test's own process, on SQLite, with the test provider
// and its backend. It needs no server.
//
//	g := testgateway.Start(t, testgateway.Config)
//	g.Do("PUT", "resources/test_object/a", `{"spec": {"name": "a"}}`).Is(201)
package testgateway

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// Config serves all of the test provider, and Blueprint as `pair`. It ends with the provider's keys, so
// that a test can add more of them, and then top-level ones.
const Config = `
version: 1
blueprints: {pair: {file: pair.yaml}}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: "${env.BACKEND}"}
    data: {"*": {}}
    resources:
      "*": {}
      test_nested: {destroy_loses_data: true}
      test_object: {import_id: "name:${spec.name}"}
`

// Blueprint makes two objects, NAME.first and NAME.second. The second reads the first.
const Blueprint = `
version: 1
inputs:
  name: {type: string}
  value: {type: string, default: ""}
resources:
  first: {$type: test_object, name: "${input.name}.first", value: "${input.value}"}
  second: {$type: test_object, name: "${input.name}.second", value: "${first.id}"}
`

// Gateway is the parts of a gateway, and once it serves its URL too. All of it ends with the test.
type Gateway struct {
	server.Parts
	Config  *config.Config
	Backend *backend.Backend
	Logger  *slog.Logger
	URL     string
	// Stop shuts it down as SIGTERM would, and returns when that is done.
	Stop func()

	t testing.TB
}

// Start serves a config, which may use ${env.TEST_PROVIDER}, ${env.BACKEND} and the file pair.yaml.
func Start(t testing.TB, text string) *Gateway {
	t.Helper()
	g := configure(t, text)
	g.Restart()
	return g
}

// Open is Start for a test that puts the parts to use itself. Nothing serves, and nothing recovers.
func Open(t testing.TB, text string) *Gateway {
	t.Helper()
	g := configure(t, text)
	g.run(func(ctx context.Context, ready func()) error {
		ready()
		<-ctx.Done()
		g.Journal.Stop()
		g.Journal.Wait()
		return nil
	})
	return g
}

// Restart stops the gateway if it is running, and serves from the same data directory.
func (g *Gateway) Restart() {
	g.t.Helper()
	g.Stop()
	g.run(func(ctx context.Context, ready func()) error {
		return g.Serve(ctx, g.Config, server.Options{Metrics: http.NotFoundHandler(), Log: g.Logger, Listening: func(url, _ string) {
			g.URL = url
			ready()
		}})
	})
}

// Log returns all that has been logged.
func (g *Gateway) Log() string {
	text, err := os.ReadFile(filepath.Join(g.Config.Dir, "log"))
	g.must(err)
	return string(text)
}

func configure(t testing.TB, text string) *Gateway {
	t.Helper()
	dir := t.TempDir()
	g := &Gateway{t: t, Backend: backend.New(t, backend.Options{}), Stop: func() {}}
	env := map[string]string{"TEST_PROVIDER": testenv.TestProvider(t, 1), "BACKEND": g.Backend.URL}
	g.must(os.WriteFile(filepath.Join(dir, "pair.yaml"), []byte(Blueprint), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	g.must(err)
	g.Logger = slog.New(slog.NewTextHandler(log, nil))
	g.Config, err = config.Parse([]byte(text), filepath.Join(dir, "tofugate.yaml"), config.Options{Getenv: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}})
	g.must(err)
	g.Config.Listen, g.Config.DataDir = "127.0.0.1:0", filepath.Join(dir, "data")
	t.Cleanup(func() {
		g.Backend.Close() // which lets go of the calls that a shutdown would wait for
		g.Stop()
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", g.Log())
		}
		g.must(log.Close())
	})
	return g
}

func (g *Gateway) run(use func(ctx context.Context, ready func()) error) {
	g.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		defer cancel()
		ended <- server.WithParts(ctx, g.Config, g.Logger, func(parts server.Parts) error {
			g.Parts = parts
			return use(ctx, func() { close(ready) })
		})
	}()
	select {
	case err := <-ended:
		g.t.Fatalf("the gateway does not start: %v", err)
	case <-ready:
	}
	g.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			g.t.Errorf("stopping the gateway: %v", err)
		}
	})
}

func (g *Gateway) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}
