package gateway

import (
	"context"
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/openapi"
	"github.com/tofugate/tofugate/internal/stackschema"
	"github.com/tofugate/tofugate/internal/sweep"
)

// Snapshot is all that follows from one config. It never changes. A request takes the one in force at
// its start, and keeps it to its end.
type Snapshot struct {
	Config   *config.Config   // with the fleets
	Catalog  *catalog.Catalog // with the providers, and the sources of their credentials
	Auth     *auth.Authenticator
	OpenAPI  *openapi.Document
	Schemas  *stackschema.Schemas // of a stack's document
	LoadedAt time.Time
	// InForce ends when another snapshot takes this one's place.
	InForce context.Context

	replace context.CancelFunc
	answers reused[Answer] // to a plain GET of a resource, which reveals nothing
}

func newSnapshot(cfg *config.Config, types *catalog.Catalog, callers *auth.Authenticator) *Snapshot {
	s := &Snapshot{Config: cfg, Catalog: types, Auth: callers, OpenAPI: openapi.New(types, cfg.BasePath), LoadedAt: time.Now().UTC()}
	s.Schemas, s.answers = stackschema.New(types), newReused[Answer]()
	s.InForce, s.replace = context.WithCancel(context.Background())
	return s
}

// Snapshot returns the one in force.
func (g *Gateway) Snapshot() *Snapshot { return g.snapshot.Load() }

// Repeat runs the sweeps that each snapshot has, while it is in force. Their function is called by one
// goroutine at a time. The present snapshot's early passes have their turn once it returns.
func (g *Gateway) Repeat(sweepsOf func(*Snapshot) []sweep.Sweep) {
	start := func() *Snapshot {
		s := g.Snapshot()
		for _, each := range sweepsOf(s) {
			g.sweeper.Repeat(s.InForce, each)
		}
		return s
	}
	s := start()
	ctx, release := g.UntilStop(context.Background())
	go func() {
		defer release()
		for {
			select {
			case <-s.InForce.Done():
				s = start()
			case <-ctx.Done():
				return
			}
		}
	}()
}

// Reload puts another config in force, with the catalog that it compiles to. Work in flight ends on its
// own snapshot. Reload and RefuseReload are called by one goroutine.
func (g *Gateway) Reload(cfg *config.Config, types *catalog.Catalog) {
	old := g.Snapshot()
	g.pool.Serve(types.Providers())
	g.snapshot.Store(newSnapshot(cfg, types, old.Auth.Succeed(cfg.Auth)))
	g.reloadError.Store(nil)
	old.replace()
}

// RefuseReload notes why the config's file is not the one in force.
func (g *Gateway) RefuseReload(err error) { g.reloadError.Store(new(err.Error())) }
