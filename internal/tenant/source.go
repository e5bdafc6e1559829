package tenant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/zclconf/go-cty/cty"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/semaphore"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/vault"
)

const maxSecretBytes = 1 << 20

// The kinds of source, as the config names them.
const (
	fromVault   = "vault"
	fromFile    = "file"
	fromCommand = "exec"
)

// location is where a key's secret is kept. It is zero for a provider without credentials.
type location struct {
	kind  string
	words []string // a path, a path and the JSON to post to it, or a command with its arguments
}

// posted reports whether the secret is Vault's answer to a POST.
func (l location) posted() bool { return l.kind == fromVault && len(l.words) > 1 }

func locate(key Key) (location, error) {
	var at location
	var templates []*expr.Template
	switch c := key.Provider.Credentials; {
	case c == nil:
		return at, nil
	case !config.ValidName(key.Namespace): // checked once more where it enters a path or a command
		return at, ErrNoNamespace
	case c.Vault != nil:
		at.kind, templates = fromVault, []*expr.Template{c.Vault}
	case c.File != nil:
		at.kind, templates = fromFile, []*expr.Template{c.File}
	default:
		at.kind, templates = fromCommand, c.Exec
	}
	for _, template := range templates {
		word, err := render(template, key.Namespace, key.Region)
		if err != nil {
			return at, err
		}
		at.words = append(at.words, word)
	}
	if data := key.Provider.Credentials.VaultData; data != nil {
		body, err := renderTree(data, key.Namespace, key.Region)
		if err != nil {
			return at, fmt.Errorf("credentials.vault.data: %w", err)
		}
		at.words = append(at.words, string(body.AppendJSON(nil)))
	}
	return at, nil
}

func variables(namespace, region string) expr.Scope {
	return expr.Scope{"ns": cty.StringVal(namespace), "region": cty.StringVal(region)}
}

func render(template *expr.Template, namespace, region string) (string, error) {
	text, _, err := template.EvalString(variables(namespace, region), expr.NewBudget())
	return text, err
}

// renderTree evaluates each string of a tree. One that is a single ${…} keeps its result's type.
func renderTree(tree *doc.Node, namespace, region string) (*doc.Node, error) {
	results := map[*doc.Node]*doc.Node{}
	for n := range tree.All() {
		if n.Kind != doc.String {
			continue
		}
		template, err := expr.Parse(n.Text)
		if err != nil {
			return nil, err
		}
		value, err := template.Eval(variables(namespace, region), expr.NewBudget())
		if err != nil {
			return nil, err
		}
		results[n] = expr.Tree(value, n.Pos)
	}
	return tree.Rewrite("", func(n *doc.Node, _ string) *doc.Node { return results[n] }), nil
}

// secret is the outcome of one lookup. A provider without credentials has an empty one.
type secret struct {
	location location
	fields   *doc.Node // a map, or nil without credentials
	fetched  time.Time
	lease    *vault.Lease // of a dynamic secret
	expires  time.Time    // as a command said; zero: never

	holders int  // its tenant and its processes
	onTrial bool // it was young when it last failed
}

// issued reports whether Vault made the secret for this lookup, and would make another for the next.
func (s *secret) issued() bool { return s.lease != nil || s.location.posted() }

// ending reports whether it is time for a new secret: the last third of its life has begun.
func (s *secret) ending() bool {
	if s.lease != nil {
		return isClosed(s.lease.Ending())
	}
	return !s.expires.IsZero() && time.Until(s.expires) <= s.expires.Sub(s.fetched)/3
}

func (s *secret) expired() bool {
	if s.lease != nil {
		return s.lease.Expired()
	}
	return !s.expires.IsZero() && !time.Now().Before(s.expires)
}

// usable reports whether there is a secret, and a process could start with it.
func (s *secret) usable() bool { return s != nil && !s.expired() }

// fixedStart is the start of a path that no namespace can affect: what it shares with the path of an
// impossible one.
func fixedStart(template *expr.Template, region, path string) string {
	fixed := 0
	if other, err := render(template, "?", region); err == nil {
		for fixed < min(len(path), len(other)) && path[fixed] == other[fixed] {
			fixed++
		}
	}
	return path[:fixed]
}

// sources reads secrets from Vault, files and commands. It keeps none.
type sources struct {
	Options
	commandLimit time.Duration
	commands     *semaphore.Weighted
}

func newSources(opts Options, commandLimit time.Duration) *sources {
	return &sources{Options: opts, commandLimit: commandLimit, commands: semaphore.NewWeighted(maxCommands)}
}

// fetch looks a key's secret up. The caller releases its lease. The error is NotFound only if the
// source itself says that there is no such secret, and otherwise Unavailable.
func (s *sources) fetch(ctx context.Context, key Key) (*secret, error) {
	if key.Provider.Credentials == nil {
		return &secret{fetched: time.Now()}, nil
	}
	ctx, span := tracer().Start(ctx, "credentials.lookup", trace.WithAttributes(providerLabel.String(key.Provider.Name)))
	defer span.End()

	found, err := s.read(ctx, key)
	span.SetAttributes(attribute.String("source", found.location.kind), attribute.Bool("found", err == nil))
	switch {
	case err == nil:
		return found, nil
	case errors.Is(err, ErrNoNamespace):
		s.logFor(key).DebugContext(ctx, "a namespace has no secret", "source", found.location.kind)
		p := problem.New(problem.NotFound, "namespace %q does not exist for provider %s", key.Namespace, key.Provider.Name)
		if key.Region != "" {
			p.Detail += " in the region " + key.Region
		}
		return nil, p.Because(ErrNoNamespace)
	}
	span.SetStatus(codes.Error, "")
	cause := errors.New(rules.NewScrubber(key.Provider.Secrets...).Log(err.Error()))
	s.logFor(key).WarnContext(ctx, "credentials could not be fetched", "error", cause)
	return nil, problem.New(problem.Unavailable, "the credentials for provider %s cannot be fetched at the moment", key.Provider.Name).Because(cause)
}

// read returns a secret even beside an error, to say where it looked.
func (s *sources) read(ctx context.Context, key Key) (*secret, error) {
	at, err := locate(key)
	found := &secret{location: at}
	switch {
	case err != nil:
	case at.kind == fromVault:
		found.fields, found.lease, err = s.readVault(ctx, key, at)
	case at.kind == fromFile:
		found.fields, err = s.readFile(key, at.words[0])
	default:
		found.fields, found.expires, err = s.runCommand(ctx, at.words, key.Provider.Credentials.PassEnv)
	}
	found.fetched = time.Now()
	return found, err
}

func (s *sources) readVault(ctx context.Context, key Key, at location) (*doc.Node, *vault.Lease, error) {
	if s.Vault == nil {
		return nil, nil, errors.New("the config has no vault section")
	}
	// Not cancelled, since a read that is cut short can leave a lease that nobody knows of.
	ctx = context.WithoutCancel(ctx)
	found, err := s.askVault(ctx, key, at)
	if errors.Is(err, vault.ErrNotFound) {
		return nil, nil, ErrNoNamespace
	}
	if err != nil {
		return nil, nil, err
	}
	var fields *doc.Node
	data, err := json.Marshal(found.Data)
	if err == nil {
		fields, err = parseFields(data, doc.JSON)
	}
	if err != nil {
		if found.Lease != nil {
			found.Lease.Release(ctx)
		}
		return nil, nil, fmt.Errorf("%s: %w", at.words[0], err)
	}
	return fields, found.Lease, nil
}

func (s *sources) askVault(ctx context.Context, key Key, at location) (*vault.Secret, error) {
	path := at.words[0]
	if at.posted() {
		return s.Vault.Issue(ctx, path, json.RawMessage(at.words[1]))
	}
	fixed := len(fixedStart(key.Provider.Credentials.Vault, key.Region, path))
	return s.Vault.Read(ctx, path[:fixed], path[fixed:])
}

func (s *sources) readFile(key Key, path string) (*doc.Node, error) {
	shared := filepath.Dir(fixedStart(key.Provider.Credentials.File, key.Region, path))
	if !filepath.IsAbs(path) {
		path, shared = filepath.Join(s.Dir, path), filepath.Join(s.Dir, shared)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		// A volume that is not mounted says nothing about any one namespace.
		if info, err := os.Stat(shared); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the directory of the credentials, %s, is not there", shared)
		}
		return nil, ErrNoNamespace
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	if err != nil {
		return nil, err
	}
	fields, err := parseFields(data, doc.Detect)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return fields, nil
}

// parseFields reads a secret. Its errors quote no value.
func parseFields(data []byte, format doc.Format) (*doc.Node, error) {
	if len(data) > maxSecretBytes {
		return nil, errors.New("the secret is larger than 1 MiB")
	}
	fields, err := doc.Parse(data, format)
	if err != nil {
		return nil, err
	}
	if fields.Kind != doc.Map {
		return nil, fmt.Errorf("the secret must be an object, not %s", fields.Kind)
	}
	return fields, nil
}
