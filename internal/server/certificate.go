package server

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/config"
)

const certificateMaxAge = time.Minute

// certificate is the server's, read again now and then so that a renewal needs no restart.
type certificate struct {
	files config.TLS
	log   *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

func (c *certificate) load() error {
	c.readAt = time.Now()
	pair, err := tls.LoadX509KeyPair(c.files.CertFile, c.files.KeyFile)
	if err == nil {
		c.current = &pair
	}
	return err
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > certificateMaxAge {
		if err := c.load(); err != nil {
			c.log.Warn("cannot read the TLS certificate again; the one in use stays", "error", err)
		}
	}
	return c.current, nil
}
