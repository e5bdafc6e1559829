package vault

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/singleflight"
)

const requestTimeout = 10 * time.Second

var errClosed = errors.New("the Vault client is closed")

// Client talks to one Vault. It is safe for concurrent use. Its errors can name Vault's address and
// a secret's path, but hold no secret.
type Client struct {
	cfg  Config
	log  *slog.Logger
	http *http.Client
	api  *api.Client // has no token

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	workers sync.WaitGroup
	logins  singleflight.Group

	mu      sync.Mutex
	current *token
	refusal refusal
}

// New returns a client without using the network, so that a program can start while Vault is down.
// The client logs in at its first use, and again when its token nears its end or is revoked.
func New(cfg Config, log *slog.Logger) (*Client, error) {
	if err := cfg.check(); err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	httpClient, err := newHTTPClient(cfg.CAFile)
	if err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	base, err := api.NewClient(&api.Config{
		Address: cfg.Address, HttpClient: httpClient,
		CheckRetry: standbyLags, MaxRetries: 5, MinRetryWait: 100 * time.Millisecond, MaxRetryWait: 200 * time.Millisecond,
	})
	if err != nil {
		return nil, fmt.Errorf("vault: its address or a VAULT_* variable is malformed: %w", err)
	}
	// Undo what the library takes from the environment.
	base.ClearToken()
	base.SetHeaders(http.Header{api.RequestHeaderName: {"true"}})
	base.SetWrappingLookupFunc(func(_, _ string) string { return "" })

	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	c := &Client{cfg: cfg, log: log, http: httpClient, api: base.WithNamespace(cfg.Namespace)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// standbyLags recognises the one answer that is retried. A standby that has yet to learn of our token
// gives it before any engine sees the request. After any other failure a lease may have been issued.
func standbyLags(_ context.Context, resp *http.Response, err error) (bool, error) {
	return err == nil && resp.StatusCode == http.StatusPreconditionFailed, nil
}

func newHTTPClient(caFile string) (*http.Client, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     time.Minute,
	}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
		}
	}
	return &http.Client{
		Transport: transport,
		// The library follows a standby's redirect itself, and refuses one that drops TLS.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// Close stops all renewals, and revokes the tokens that the client logged in for, which ends their
// leases. A token that came from a file is left valid.
func (c *Client) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.workers.Wait()
	c.http.CloseIdleConnections()
}

// spawn runs work that Close waits for. It reports false, and runs nothing, after Close.
func (c *Client) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.workers.Go(work)
	return true
}

// withToken runs use with a token, and once more with a new one if Vault has revoked the first.
func (c *Client) withToken(ctx context.Context, use func(*token) error) error {
	for retried := false; ; retried = true {
		t, err := c.holdToken(ctx)
		if err != nil {
			return err
		}
		err = use(t)
		again := status(err) == http.StatusForbidden && !retried && t.revoked(ctx)
		t.release()
		if !again {
			return err
		}
	}
}

// request makes one request, within the time limit and in a span of its own. Paths and Vault's
// texts stay out of the span.
func request(ctx context.Context, name string, send func(context.Context) (*api.Secret, error)) (*api.Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ctx, span := otel.Tracer("github.com/tofugate/tofugate/vault").Start(ctx, "vault."+name, trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()

	secret, err := send(ctx)
	if code := status(err); code != 0 {
		span.SetAttributes(attribute.Int("http.response.status_code", code))
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		span.SetStatus(codes.Error, "")
	}
	return secret, err
}

// status is the HTTP status with which Vault refused a request, or 0.
func status(err error) int {
	if refused, ok := errors.AsType[*api.ResponseError](err); ok {
		return refused.StatusCode
	}
	return 0
}
