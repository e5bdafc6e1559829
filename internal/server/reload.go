package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

// Reloading says how a gateway gets its config again. With no Load, it never does.
type Reloading struct {
	Load    func() (*config.Config, error) // as config.Load does
	Signals <-chan os.Signal
	Since   time.Time // from before the config was first read
}

// reloader keeps a gateway's config as its files have it.
type reloader struct {
	Reloading
	gateway *gateway.Gateway
	log     *slog.Logger
	reloads metric.Int64Counter
	watch   *watch
}

func newReloader(g *gateway.Gateway, from Reloading, log *slog.Logger) *reloader {
	r := &reloader{Reloading: from, gateway: g, log: log, watch: newWatch(g.Snapshot().Config, g.Snapshot().Catalog, from.Since)}
	r.reloads, _ = otel.Meter("github.com/tofugate/tofugate/internal/server").Int64Counter("tofugate.config.reloads",
		metric.WithDescription("Tries at loading the config again"))
	r.count(context.Background(), "refused", 0) // so that an alert has a series to watch
	return r
}

// run reloads at each signal, and at each change to the files, until the context ends.
func (r *reloader) run(ctx context.Context) {
	for tick := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-r.Signals:
		case <-tick:
			if !r.watch.changed() {
				continue
			}
		}
		result := "loaded"
		if err := problem.Catch(func() error { return r.reload(ctx) }); err != nil {
			result = "refused"
			r.gateway.RefuseReload(err)
			r.log.Error("the config was not reloaded, and the one before stays in force", "error", err)
		}
		r.count(ctx, result, 1)
	}
}

func (r *reloader) count(ctx context.Context, result string, n int64) {
	r.reloads.Add(ctx, n, metric.WithAttributes(attribute.String("result", result)))
}

func (r *reloader) reload(ctx context.Context) error {
	running := r.gateway.Snapshot()
	clear(r.watch.loaded)
	clear(r.watch.modules)
	r.watch.add(running.Config, running.Catalog)
	cfg, err := r.Load()
	r.watch.add(cmp.Or(cfg, running.Config), running.Catalog) // a faulty one too, since a file that it lacks may yet come
	if err != nil {
		return err
	}
	waiting := keepUntilRestart(cfg, running.Config)
	if i := slices.IndexFunc(cfg.Providers, needsVault); i >= 0 && cfg.Vault == nil {
		return fmt.Errorf("provider %s needs `vault`, which takes a restart", cfg.Providers[i].Name)
	}
	types, err := compile(ctx, cfg, schemaCache(cfg), running.Catalog)
	if err := errors.Join(err, checkFiles(cfg)); err != nil {
		return err
	}
	r.watch.add(cfg, types)
	r.gateway.Reload(cfg, types)
	warnOfProviders(types, r.log)
	if len(waiting) > 0 {
		r.log.Warn("some keys keep their old values until a restart", "keys", waiting)
	}
	r.log.Info("reloaded the config", "types", len(types.Resources()))
	return nil
}

func needsVault(p *config.Provider) bool { return p.Credentials != nil && p.Credentials.Vault != nil }

// keepUntilRestart puts back in a config what a running gateway cannot change, and names the keys that differed.
func keepUntilRestart(cfg, running *config.Config) (keys []string) {
	keep(&keys, "listen", &cfg.Listen, running.Listen)
	keep(&keys, "tls", &cfg.TLS, running.TLS)
	keep(&keys, "base_path", &cfg.BasePath, running.BasePath)
	keep(&keys, "data_dir", &cfg.DataDir, running.DataDir)
	keep(&keys, "store", &cfg.Store, running.Store)
	keep(&keys, "vault", &cfg.Vault, running.Vault)
	// A file that was cut short must not open the gateway to all, let its providers loose, or end its approvals.
	if cfg.Auth == nil && (running.Auth != nil || cfg.AuthNone != running.AuthNone) {
		keys = append(keys, "auth")
		cfg.Auth, cfg.AuthNone, cfg.Protect = running.Auth, running.AuthNone, running.Protect
	}
	if cfg.Approvals == nil && len(running.Approvals) > 0 {
		keep(&keys, "approvals", &cfg.Approvals, running.Approvals)
	}
	if cfg.Sandbox == "" {
		keep(&keys, "sandbox", &cfg.Sandbox, running.Sandbox)
	}
	return keys
}

func keep[T any](keys *[]string, key string, field *T, running T) {
	if !reflect.DeepEqual(*field, running) {
		*keys, *field = append(*keys, key), running
	}
}
