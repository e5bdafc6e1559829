package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/vault/api"
)

// ErrNotFound means that Vault itself said that there is no such secret: it was never written, is
// deleted, or names a role or a mount that does not exist. A denial is not ErrNotFound.
var ErrNotFound = errors.New("no such secret")

// Vault has no codes for these, and each engine has its own words.
var (
	roleIsUnknown = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`^unknown role`,
		`^(role|role set|static account|impersonated account) \S+ (not found|does not exist)`,
		`^"\S+" doesn't exist$`, // a library set of the LDAP engine
		`\* error retrieving (role|credential): (role|credential) is nil\n`, // Terraform's and MongoDB Atlas's, with a 500
	}, "|"))
	leaseIsGone = regexp.MustCompile(`^(lease not found|lease expired|invalid lease)`)
)

// storingEngines keep what is posted to them.
var storingEngines = []string{"kv", "generic", "cubbyhole", "ns_cubbyhole"}

// Secret is what a path holds.
type Secret struct {
	Data  map[string]any // as [encoding/json] decodes it, with numbers as [json.Number]
	Lease *Lease         // nil unless the secret is dynamic; the caller releases it
}

// Read returns the secret at the path prefix+rest, as `vault kv get` or `vault read` takes it.
//
// For a KV version 2 engine, the second form has "data/" after the mount. That form counts only if
// prefix spells it out. So rest can come from someone else, who cannot step to another secret by
// choosing the name "data".
func (c *Client) Read(ctx context.Context, prefix, rest string) (*Secret, error) {
	prefix = strings.TrimPrefix(prefix, "/")
	path := prefix + rest
	if err := checkPath(path); err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	var result *Secret
	err := c.withToken(ctx, func(t *token) error {
		mount, err := versionedMount(ctx, t, path)
		switch {
		case err != nil:
		case mount == "":
			result, err = c.readPlain(ctx, t, path, nil)
		case strings.HasPrefix(prefix, mount+"data/"):
			result, err = readVersioned(ctx, t, path)
		default:
			result, err = readVersioned(ctx, t, mount+"data/"+strings.TrimPrefix(path, mount))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("vault: read %s: %w", path, err)
	}
	return result, nil
}

// Issue is Read for an engine that takes a POST, as `vault write` sends it. The parameters are a JSON
// object. It refuses a KV engine, where they would replace the secret.
func (c *Client) Issue(ctx context.Context, path string, parameters json.RawMessage) (*Secret, error) {
	path = strings.TrimPrefix(path, "/")
	if err := checkPath(path); err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	if len(parameters) == 0 {
		parameters = json.RawMessage("{}")
	}
	var result *Secret
	err := c.withToken(ctx, func(t *token) error {
		mount, err := describeMount(ctx, t, path)
		if err != nil {
			return err
		}
		if engine, _ := mount["type"].(string); slices.Contains(storingEngines, engine) {
			return fmt.Errorf("a %s engine issues nothing, and a POST would overwrite its secret", engine)
		}
		result, err = c.readPlain(ctx, t, path, parameters)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("vault: post to %s: %w", path, err)
	}
	return result, nil
}

// checkPath refuses a path that the library would clean into another one.
func checkPath(path string) error {
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return fmt.Errorf("the path %q has a part that is empty, \".\" or \"..\"", path)
		}
	}
	return nil
}

// describeMount returns what Vault tells of the engine that serves a path, which may be nothing.
func describeMount(ctx context.Context, t *token, path string) (map[string]any, error) {
	info, err := request(ctx, "find_mount", func(ctx context.Context) (*api.Secret, error) {
		return t.api.Logical().ReadWithContext(ctx, "sys/internal/ui/mounts/"+path)
	})
	// Vault denies this alike for a mount that is absent and one that is forbidden. The read tells.
	if status(err) == http.StatusForbidden {
		return nil, nil
	}
	if err != nil || info == nil {
		return nil, err
	}
	return info.Data, nil
}

// versionedMount returns the start of path, with its slash, that is a KV version 2 engine's mount.
// It is empty for any other engine.
func versionedMount(ctx context.Context, t *token, path string) (string, error) {
	info, err := describeMount(ctx, t, path)
	if err != nil {
		return "", err
	}
	options, _ := info["options"].(map[string]any)
	if options["version"] != "2" {
		return "", nil
	}
	// The mount's name can start with Vault namespaces that the path leaves to the header.
	for mount, _ := info["path"].(string); mount != ""; _, mount, _ = strings.Cut(mount, "/") {
		if strings.HasPrefix(path, mount) {
			return mount, nil
		}
	}
	return "", errors.New("the path names no secret inside its mount")
}

func (c *Client) readPlain(ctx context.Context, t *token, path string, parameters []byte) (*Secret, error) {
	asked := time.Now()
	secret, err := read(ctx, t, path, parameters)
	if err != nil {
		return nil, err
	}
	// KV version 1 reports a lease duration too, but it is only advice and has no id.
	if secret.LeaseID == "" {
		return &Secret{Data: secret.Data}, nil
	}
	return &Secret{Data: secret.Data, Lease: c.newLease(t, secret, asked)}, nil
}

func readVersioned(ctx context.Context, t *token, path string) (*Secret, error) {
	secret, err := read(ctx, t, path, nil)
	if err != nil {
		return nil, err
	}
	data, ok := secret.Data["data"].(map[string]any)
	if !ok {
		return nil, errors.New("the answer is not that of a KV version 2 engine")
	}
	return &Secret{Data: data}, nil
}

// read posts the parameters, if there are any. It uses the raw calls, because the usual ones take any
// 404 for a missing secret, even that of a load balancer with no Vault behind it.
func read(ctx context.Context, t *token, path string, parameters []byte) (*api.Secret, error) {
	return request(ctx, "read", func(ctx context.Context) (*api.Secret, error) {
		var resp *api.Response
		var err error
		if parameters == nil {
			resp, err = t.api.Logical().ReadRawWithContext(ctx, path)
		} else {
			resp, err = t.api.Logical().WriteRawWithContext(ctx, path, parameters)
		}
		if resp != nil {
			defer resp.Body.Close()
		}
		switch {
		case status(err) == http.StatusNotFound && vaultSaysAbsent(resp.Body), says(err, roleIsUnknown):
			return nil, ErrNotFound
		case err != nil:
			return nil, err
		}
		var secret api.Secret
		err = resp.DecodeJSON(&secret)
		if secret.Auth != nil {
			revoked := t.client.newToken(secret.Auth.ClientToken).api.Auth().Token().RevokeSelfWithContext(ctx, "")
			return nil, errors.Join(errors.New("the answer is a Vault token, which cannot be kept alive as a secret"), revoked)
		}
		if err != nil || secret.Data == nil {
			return nil, fmt.Errorf("the answer, with status %d, holds no secret", resp.StatusCode)
		}
		return &secret, nil
	})
}

// vaultSaysAbsent recognises the bodies of Vault's own 404s: a list of errors, which may be empty,
// or the metadata of a deleted version.
func vaultSaysAbsent(body io.Reader) bool {
	var answer struct {
		Errors []string `json:"errors"`
		Data   struct {
			Metadata map[string]any `json:"metadata"`
		} `json:"data"`
	}
	return json.NewDecoder(body).Decode(&answer) == nil && (answer.Errors != nil || answer.Data.Metadata != nil)
}

// says reports whether one of the messages in Vault's refusal matches.
func says(err error, message *regexp.Regexp) bool {
	refused, ok := errors.AsType[*api.ResponseError](err)
	return ok && slices.ContainsFunc(refused.Errors, message.MatchString)
}
