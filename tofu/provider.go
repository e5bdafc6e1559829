package tofu

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/executable"
	"github.com/tofugate/tofugate/tofu/internal/process"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// coreVersion is the release of OpenTofu that providers are told they serve.
// It is the first with write-only attributes.
const coreVersion = "1.11.0"

// Options says how to run a provider.
type Options struct {
	// Env is the whole environment of the process, as "KEY=value". The host's
	// never leaks in. The switches that turn provider logs off are added, unless
	// Env sets them.
	Env []string

	// Dir is the working directory. If empty, it is the caller's.
	Dir string

	// Schema comes from an earlier process of the same binary. Where the
	// provider allows it, the new process is not asked for its schema, which
	// saves seconds and hundreds of megabytes with the largest ones. Start fails
	// if it can tell that the binary has been replaced by another.
	Schema *Schema

	// Prepare, if set, may change the command before it starts, so as to run the
	// binary in a sandbox. Private is an empty directory, where the process must be
	// able to make its socket. It is removed when the process has ended.
	Prepare func(cmd *exec.Cmd, private string) error

	// Around, if set, wraps each RPC, for tracing and metrics. The method is the
	// protocol 6 name, and typeName is empty for calls that concern no type.
	//
	// It must run call once. The error from call tells a missing answer
	// ([ErrNoAnswer]) from one with errors, and holds no text of the provider's,
	// so it is safe to record. What Around returns counts only if it did not
	// run call.
	Around func(ctx context.Context, method, typeName string, call func(context.Context) error) error
}

// Provider is a running provider process. It is safe for concurrent use.
//
// One that is built on terraform-plugin-framework alone is made to free what it
// keeps of past calls, whenever it has a moment with none in flight.
//
// Validate and Schema work at once. Call Configure before the other methods:
// many providers crash otherwise.
type Provider struct {
	process    *process.Process
	schema     *Schema
	around     func(ctx context.Context, method, typeName string, call func(context.Context) error) error
	configured atomic.Bool
	reclaimer  reclaimer
}

// Start runs the provider binary at path and reads its schema. The context
// bounds only the start: the process runs until [Provider.Close]. On Linux it
// also dies with the calling program, however that ends.
func Start(ctx context.Context, path string, opts Options) (*Provider, error) {
	p, _, err := start(ctx, path, opts)
	return p, err
}

// start also returns the schema as the process sent it, if it was asked.
func start(ctx context.Context, path string, opts Options) (_ *Provider, described description, _ error) {
	build, _ := executable.Read(path) // Of a script, nothing is known.
	if s := opts.Schema; s != nil && s.build != "" && build.ID != "" && build.ID != s.build {
		return nil, described, fmt.Errorf("provider %s has been replaced since its schema was read", path)
	}
	proc, err := process.Start(ctx, path, opts.Dir, opts.Env, opts.Prepare)
	if err != nil {
		return nil, described, fmt.Errorf("start provider %s: %w", path, err)
	}
	p := &Provider{process: proc, schema: opts.Schema, around: opts.Around}
	if onlyFramework(build) {
		// It waits for as long as the process lives, since a stop that arrived late would hit other calls.
		p.reclaimer.stop = func() { _ = p.Stop(context.Background()) }
	}
	if p.schema == nil || !p.schema.reusable {
		if described, err = p.describe(ctx); err == nil {
			p.schema, err = described.decode()
		}
		if err != nil {
			p.Close()
			return nil, described, fmt.Errorf("read the schema of provider %s: %w", path, err)
		}
		p.schema.build = build.ID
	}
	return p, described, nil
}

// Schema returns the provider's schema. It stays valid after Close.
func (p *Provider) Schema() *Schema { return p.schema }

// PID returns the id of the process.
func (p *Provider) PID() int { return p.process.PID() }

// Done returns a channel that is closed when the process has exited.
func (p *Provider) Done() <-chan struct{} { return p.process.Done() }

// Close ends the process, by force if it does not leave within a second, and
// waits for that. Calls in flight fail with [ErrNoAnswer]. Closing twice is
// harmless.
func (p *Provider) Close() { p.process.Close() }

// Stop asks the provider to give up every call in flight. Each then returns, most
// often with an error beside the state of what it had made so far. A provider
// built on SDKv2 is of no further use, so Close it once they have.
func (p *Provider) Stop(ctx context.Context) error {
	_, err := p.send(ctx, "StopProvider", "", p.unary("StopProvider", &wire.StopProvider_Request{}, &wire.StopProvider_Response{}))
	return err
}

// Configure validates the provider's own configuration and puts it into force.
// A process gets one attempt, since no provider promises to forget an earlier
// configuration and its credentials.
func (p *Provider) Configure(ctx context.Context, config cty.Value) (Diagnostics, error) {
	if p.configured.Swap(true) {
		return nil, errors.New("the provider has been configured before; start another process")
	}
	_, encoded, err := encodeConfig(p.schema.Provider.shape(), config)
	if err != nil {
		return nil, fmt.Errorf("provider config: %w", err)
	}
	// Protocol 5 answers with a prepared config as well. OpenTofu ignores it, and
	// providers apply their defaults again when they are configured.
	warnings, err := p.call(ctx, "ValidateProviderConfig", "",
		&wire.ValidateProviderConfig_Request{Config: encoded}, &wire.ValidateProviderConfig_Response{})
	if err != nil {
		return warnings, err
	}
	more, err := p.call(ctx, "ConfigureProvider", "", &wire.ConfigureProvider_Request{
		TerraformVersion:   coreVersion,
		Config:             encoded,
		ClientCapabilities: capabilities,
	}, &wire.ConfigureProvider_Response{})
	return append(warnings, more...), err
}
