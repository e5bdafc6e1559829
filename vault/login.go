package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/vault/api"
)

const (
	serviceAccountFile = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	// refusalPause is how long a credential that Vault refused is not offered again.
	refusalPause = 2 * time.Second
	// appRolePause is that for a secret id. By default Vault locks a role out after five failed logins,
	// and forgets them 15 minutes after the last.
	appRolePause = 16 * time.Minute
)

// refusal is the last login that Vault turned down.
type refusal struct {
	credential string
	until      time.Time
	err        error
}

// holdToken returns the current token, after a login if there is none or it is ending. The caller
// releases it.
func (c *Client) holdToken(ctx context.Context) (*token, error) {
	if c.ctx.Err() != nil {
		return nil, errClosed
	}
	if t := c.holdCurrent(); t != nil {
		if t.ending.Err() == nil {
			return t, nil
		}
		t.release()
	}
	// Detached, since others may be waiting for the same login.
	login := c.logins.DoChan("", func() (any, error) { return struct{}{}, c.replaceToken(context.WithoutCancel(ctx)) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-login:
		// If the login failed, a token that is ending still serves.
		if t := c.holdCurrent(); t != nil {
			return t, nil
		}
		return nil, fmt.Errorf("log in: %w", cmp.Or(result.Err, errors.New("the token has expired")))
	}
}

// holdCurrent returns nil if there is no token that is still valid.
func (c *Client) holdCurrent() *token {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.expired() {
		return nil
	}
	c.current.hold()
	return c.current
}

// replaceToken logs in, unless another caller just has. Only one runs at a time.
func (c *Client) replaceToken(ctx context.Context) error {
	c.mu.Lock()
	old, refused := c.current, c.refusal
	c.mu.Unlock()
	if old != nil && old.ending.Err() == nil && !old.expired() {
		return nil
	}
	credential, err := c.cfg.readCredential()
	if err != nil {
		return err
	}
	if credential == refused.credential && time.Now().Before(refused.until) {
		return refused.err
	}
	t, err := c.login(ctx, credential)
	if err != nil {
		c.log.WarnContext(ctx, "the login to Vault failed", "error", err)
		if code := status(err); code/100 == 4 {
			pause := refusalPause
			if c.cfg.AppRole != nil && (code == http.StatusBadRequest || code == http.StatusForbidden) {
				pause = appRolePause
			}
			c.mu.Lock()
			c.refusal = refusal{credential, time.Now().Add(pause), err}
			c.mu.Unlock()
		}
		return err
	}
	return c.adopt(t)
}

// adopt makes t the current token.
func (c *Client) adopt(t *token) error {
	life, discard := context.WithCancel(c.ctx)
	t.discard = discard
	t.hold()
	if !c.spawn(func() { t.live(life) }) {
		t.live(life) // which is over, so this only revokes the token
		return errClosed
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.release()
	}
	c.current = t
	return nil
}

// readCredential returns the token, secret id or JWT as its file holds it now.
func (c Config) readCredential() (string, error) {
	file := c.TokenFile
	switch {
	case c.Kubernetes != nil:
		file = cmp.Or(c.Kubernetes.TokenFile, serviceAccountFile)
	case c.AppRole != nil && c.AppRole.SecretIDFile == "":
		return "", nil
	case c.AppRole != nil:
		file = c.AppRole.SecretIDFile
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	credential := strings.TrimSpace(string(data))
	if credential == "" {
		return "", fmt.Errorf("%s is empty", file)
	}
	return credential, nil
}

func (c *Client) login(ctx context.Context, credential string) (*token, error) {
	if role := c.cfg.AppRole; role != nil {
		return c.loginAt(ctx, cmp.Or(role.Mount, "approle"), map[string]any{"role_id": role.RoleID, "secret_id": credential})
	}
	if role := c.cfg.Kubernetes; role != nil {
		return c.loginAt(ctx, cmp.Or(role.Mount, "kubernetes"), map[string]any{"role": role.Role, "jwt": credential})
	}
	return c.inspect(ctx, credential)
}

func (c *Client) loginAt(ctx context.Context, mount string, proof map[string]any) (*token, error) {
	asked := time.Now()
	secret, err := request(ctx, "login", func(ctx context.Context) (*api.Secret, error) {
		return c.api.Logical().WriteWithContext(ctx, "auth/"+mount+"/login", proof)
	})
	if err != nil {
		return nil, err
	}
	if secret == nil || secret.Auth == nil || secret.Auth.ClientToken == "" {
		return nil, errors.New("the answer holds no token")
	}
	t := c.newToken(secret.Auth.ClientToken)
	t.renewable = secret.Auth.Renewable
	t.ours = !strings.HasPrefix(secret.Auth.ClientToken, "hvb.") // a batch token cannot be revoked
	if secret.Auth.LeaseDuration > 0 {
		t.grant(asked, seconds(secret.Auth.LeaseDuration))
	}
	return t, nil
}

// inspect asks Vault how long a token from a file lasts.
func (c *Client) inspect(ctx context.Context, id string) (*token, error) {
	t, asked := c.newToken(id), time.Now()
	secret, err := t.lookUp(ctx)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, errors.New("the answer does not describe the token")
	}
	ttl, err := secret.TokenTTL()
	if err != nil {
		return nil, err
	}
	if secret.Data["expire_time"] != nil {
		t.grant(asked, ttl)
	}
	t.renewable, err = secret.TokenIsRenewable()
	return t, err
}
