// Package process starts a provider binary, connects to it through go-plugin,
// and sees it to its end. It knows the handshake, and nothing of what the calls
// mean.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// grace is how long a process gets to exit, once asked to or once its
// connection has broken.
const grace = time.Second

// window is gRPC's flow-control window. Left to size it by itself, gRPC follows
// each answer with a ping, which wakes both processes once more.
const window = 16 << 20

// handshake is the same for every provider. The cookie is no secret: it only
// tells the binary that a person did not run it.
var handshake = plugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// Process is a provider process and the connection to it.
type Process struct {
	child  *child
	client *plugin.Client
	conn   *grpc.ClientConn
	closed sync.Once
}

// Start runs the binary at path in dir, with env and no other part of the host's
// environment. The context bounds only the start. Prepare, which may be nil, has the
// last word on the command, and is told of the socket's directory.
func Start(ctx context.Context, path, dir string, env []string, prepare func(*exec.Cmd, string) error) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path) // Or it would be looked for in dir, or on PATH.
	if err != nil {
		return nil, err
	}
	c := newChild(path, dir, append(logSwitches(path, env), env...)) // Of two settings, the later wins.
	p := &Process{child: c, client: plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]plugin.PluginSet{5: {}, 6: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:         true,
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window)},
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketDir string) (runner.Runner, error) {
			c.cmd.Env = append(c.cmd.Env, spec.Env...)
			c.socketDir, c.prepare = socketDir, prepare
			return c, nil
		},
	})}

	stop := context.AfterFunc(ctx, c.kill)
	err = p.connect()
	if !stop() {
		p.Close()
		return nil, ctx.Err()
	}
	if err != nil {
		p.Close()
		return nil, errors.Join(err, c.lastWords())
	}
	return p, nil
}

// connect leaves go-plugin's message limits as they are, at 2 GiB.
func (p *Process) connect() error {
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	client, ok := protocol.(*plugin.GRPCClient)
	if !ok {
		return errors.New("the provider does not speak gRPC")
	}
	p.conn = client.Conn
	return nil
}

// logSwitches turn off the logs that providers write by default, which cost more
// than the calls do and hold secrets. TF_LOG has no effect on them.
func logSwitches(path string, given []string) (env []string) {
	if !slices.ContainsFunc(given, func(setting string) bool { return strings.HasPrefix(setting, "TF_LOG_SDK=") }) {
		// A part of the SDK that has no switch of its own builds each line, and only then drops it.
		for _, part := range []string{"", "_PROTO", "_FRAMEWORK", "_HELPER_SCHEMA", "_MUX"} {
			env = append(env, "TF_LOG_SDK"+part+"=off")
		}
	}
	if name, ok := strings.CutPrefix(filepath.Base(path), "terraform-provider-"); ok {
		name, _, _ = strings.Cut(strings.TrimSuffix(name, ".exe"), "_")
		env = append(env, "TF_LOG_PROVIDER_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"=off")
	}
	return env
}

// socketRoot returns a directory for the socket. Its whole path must fit in about
// 100 bytes, of which go-plugin takes 40.
func socketRoot() string {
	dir := os.TempDir()
	if runtime.GOOS != "windows" && (len(dir) > 60 || !filepath.IsAbs(dir)) {
		return "/tmp"
	}
	return dir
}

// Protocol returns the major version of the plugin protocol: 5 or 6.
func (p *Process) Protocol() int { return p.client.NegotiatedVersion() }

// PID returns the id of the process.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Done returns a channel that is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.child.done }

// Invoke makes one call. If the process died under it, the error says how, with
// the panic trace if there is one.
func (p *Process) Invoke(ctx context.Context, method string, req, resp any) error {
	return p.explain(ctx, p.conn.Invoke(ctx, method, req, resp))
}

// Stream makes a call that has many answers. Each is read into event, and then
// next says whether to go on. Errors are as for Invoke.
func (p *Process) Stream(ctx context.Context, method string, req, event any, next func() bool) error {
	ctx, cancel := context.WithCancel(ctx) // This is what tells the provider to stop sending.
	defer cancel()
	stream, err := p.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return p.explain(ctx, err)
	}
	// A send to a stream that has ended gives io.EOF, and the receive then says why.
	if err := stream.SendMsg(req); err != nil && !errors.Is(err, io.EOF) {
		return p.explain(ctx, err)
	}
	if err := stream.CloseSend(); err != nil {
		return p.explain(ctx, err)
	}
	for {
		switch err := stream.RecvMsg(event); {
		case errors.Is(err, io.EOF):
			return ctx.Err() // A provider whose context has ended closes the stream as if it were whole.
		case err != nil:
			return p.explain(ctx, err)
		case !next():
			return nil
		}
	}
}

// explain finds the cause of a call's failure. It keeps nil.
func (p *Process) explain(ctx context.Context, err error) error {
	switch code := status.Code(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case code == codes.DeadlineExceeded: // The provider saw the deadline pass first.
		return context.DeadlineExceeded
	case code != codes.Unavailable && code != codes.Canceled:
		return err
	}
	// The connection breaks a moment before the exit can be seen.
	select {
	case <-p.child.done:
		return p.child.obituary()
	case <-ctx.Done():
	case <-time.After(grace):
	}
	return fmt.Errorf("the connection broke: %w", err)
}

// Close ends the process and waits for its exit.
func (p *Process) Close() {
	p.closed.Do(func() {
		// go-plugin would wait for ever on a process that does not answer.
		force := time.AfterFunc(grace, p.child.kill)
		defer force.Stop()
		p.client.Kill()
		p.child.kill()
	})
}
