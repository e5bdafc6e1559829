package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// drainTime is how long to keep reading after an exit. The pipes end at once
// unless a process that the provider started has inherited them.
const drainTime = 100 * time.Millisecond

// child runs the binary for go-plugin, as a runner.Runner. go-plugin's own runner
// hands on stdin, sees no exit while the pipes are open, and starts the process
// from whichever thread it is on.
type child struct {
	cmd       *exec.Cmd
	kill      context.CancelFunc
	prepare   func(cmd *exec.Cmd, socketDir string) error // may be nil
	socketDir string
	socket    atomic.Pointer[string]
	stdout    *os.File
	log       crashLog
	done      chan struct{}
}

func newChild(path, dir string, env []string) *child {
	life, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(life, path)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, env, processAttributes()
	return &child{cmd: cmd, kill: kill, done: make(chan struct{})}
}

// Start starts the process. Whether or not that works, done will be closed.
func (c *child) Start(context.Context) error {
	started := make(chan error, 1)
	go func() {
		// Linux sends the parent-death signal when the thread that started the
		// process exits. So this goroutine keeps its thread for as long as the
		// process lives, and no other can lock it and take it down.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.done)
		defer c.removeSocket()
		c.run(started)
	}()
	return <-started
}

func (c *child) run(started chan<- error) {
	if c.prepare != nil {
		if err := c.prepare(c.cmd, c.socketDir); err != nil {
			started <- err
			return
		}
	}
	stdout, write, err := os.Pipe()
	if err != nil {
		started <- err
		return
	}
	defer func() { _ = stdout.Close() }()
	c.stdout = stdout
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = write, &c.log, drainTime
	err = c.cmd.Start()
	_ = write.Close() // The process has its own copy.
	started <- err
	if err == nil {
		_ = c.cmd.Wait() // ProcessState tells how it ended.
	}
}

// removeSocket cleans up after a process that had no time to. An old provider
// ignores socketDir, and puts its socket where it likes.
func (c *child) removeSocket() {
	if socket := c.socket.Load(); socket != nil {
		if info, err := os.Lstat(*socket); err == nil && info.Mode().Type() == fs.ModeSocket {
			_ = os.Remove(*socket)
		}
	}
	_ = os.RemoveAll(c.socketDir)
}

// obituary says how the process ended. It may be called once done is closed.
func (c *child) obituary() error {
	if trace := c.log.Trace(); trace != "" {
		return fmt.Errorf("the provider crashed (%s):\n%s", c.cmd.ProcessState, trace)
	}
	return fmt.Errorf("the provider has exited (%s)", c.cmd.ProcessState)
}

// lastWords explains a failed start. The process has been sent nothing by then,
// so it has no config to give away.
func (c *child) lastWords() error {
	switch {
	case c.cmd.ProcessState == nil:
		return nil
	case c.log.Trace() == "" && c.log.Last() != "":
		return errors.Join(c.obituary(), errors.New(c.log.Last()))
	default:
		return c.obituary()
	}
}

func (c *child) Wait(context.Context) error {
	<-c.done
	return nil
}

// Kill waits for the exit, so that nothing outlasts Close.
func (c *child) Kill(ctx context.Context) error {
	c.kill()
	return c.Wait(ctx)
}

func (c *child) PluginToHost(network, address string) (string, string, error) {
	if network == "unix" {
		c.socket.CompareAndSwap(nil, &address)
	}
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) Diagnose(context.Context) string {
	return "the program is not a provider, or cannot run on this machine"
}

func (c *child) Name() string          { return c.cmd.Path }
func (c *child) ID() string            { return c.cmd.Path }
func (c *child) Stdout() io.ReadCloser { return c.stdout }

// Stderr gives go-plugin nothing, which spares it the parsing of every line.
func (c *child) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }
