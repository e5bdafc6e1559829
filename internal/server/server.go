// Package server puts a gateway together from a config, and serves it. It owns the order in which the
// parts start and stop.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tofugate/tofugate/api"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fleet"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/internal/webhook"
	"github.com/tofugate/tofugate/store"
)

// Parts are what a gateway stands on.
type Parts struct {
	Catalog *catalog.Catalog
	Pool    *tenant.Pool
	Journal *journal.Journal
	Sweeper *sweep.Sweeper

	replica *store.Replica
}

// WithParts compiles a config, joins its store as a replica, and closes all again once use has returned.
func WithParts(ctx context.Context, cfg *config.Config, log *slog.Logger, use func(Parts) error) error {
	types, err := Compile(ctx, cfg, schemaCache(cfg))
	if err != nil {
		return err
	}
	warnOfProviders(types, log)
	secrets, closeVault, err := openVault(cfg, log)
	if err != nil {
		return err
	}
	defer closeVault()
	opts := storeOptions(cfg, secrets)
	opts.Log = log
	db, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer db.Close()
	replica, err := db.Join(ctx, log)
	if err != nil {
		return err
	}
	defer leave(replica, log)
	home := filepath.Join(cfg.DataDir, "home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	pool := tenant.NewPool(tenant.Options{Vault: secrets, Dir: cfg.Dir, Home: home, Log: log})
	defer pool.Close()
	return use(Parts{Catalog: types, Pool: pool, Journal: journal.New(db, replica, log), Sweeper: sweep.New(db, replica, log), replica: replica})
}

// Options are what the program that serves brings.
type Options struct {
	Version   string
	Metrics   http.Handler
	Log       *slog.Logger
	Reloading Reloading
	Listening func(url, replica string) // is called once requests can be sent
}

// Serve runs a gateway on its parts until the context ends.
func (p Parts) Serve(ctx context.Context, cfg *config.Config, opts Options) error {
	log := opts.Log
	if err := checkFiles(cfg); err != nil {
		return err
	}
	server, listener, err := listen(cfg, log)
	if err != nil {
		return err
	}
	g := gateway.Start(ctx, cfg, p.Catalog, p.Pool, p.Journal, p.Sweeper, log)
	g.Version = opts.Version
	fleets := fleet.Start(g, p.Sweeper, log)
	webhook.Start(g, log)
	server.Handler = api.New(g, fleets, cfg, opts.Metrics, log)
	reloading, stopReloading := context.WithCancel(ctx)
	var reloads sync.WaitGroup
	if opts.Reloading.Load != nil {
		reloads.Go(func() { newReloader(g, opts.Reloading, log).run(reloading) })
	}
	drain := func() {
		stopReloading()
		reloads.Wait()
		g.Stop()
	}
	return run(ctx, server, listener, drain, log, func(url string) { opts.Listening(url, p.replica.ID) })
}

// checkFiles reads the files that are otherwise read only when they are used, so that a faulty one shows at once.
func checkFiles(cfg *config.Config) error {
	return errors.Join(cfg.Auth.CheckFiles(), webhook.CheckSecrets(cfg))
}

func listen(cfg *config.Config, log *slog.Logger) (*http.Server, net.Listener, error) {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	if cfg.TLS != nil {
		certificate := &certificate{files: *cfg.TLS, log: log}
		if err := certificate.load(); err != nil {
			return nil, nil, fmt.Errorf("tls: %w", err)
		}
		server.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.get}
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	return server, listener, err
}

// run serves until the context ends. The listener stays open while writes finish, so that readiness
// is seen to fail and callers get their answers.
func run(ctx context.Context, server *http.Server, listener net.Listener, drain func(), log *slog.Logger, listening func(url string)) error {
	failed := make(chan error, 1)
	if server.TLSConfig == nil {
		go func() { failed <- server.Serve(listener) }()
		listening("http://" + listener.Addr().String())
	} else {
		go func() { failed <- server.ServeTLS(listener, "", "") }()
		listening("https://" + listener.Addr().String())
	}
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	log.Info("stopping once running writes have finished")
	drain()
	closing, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if server.Shutdown(closing) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

func leave(replica *store.Replica, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := replica.Leave(ctx); err != nil {
		log.Warn("the lease will lapse by itself", "error", err)
	}
}
