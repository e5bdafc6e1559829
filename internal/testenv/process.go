package testenv

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// startTimeout is generous, since servers start while other suites compile.
const startTimeout = 2 * time.Minute

// A process is a running server.
type process struct {
	cmd    *exec.Cmd
	signal syscall.Signal // Ends it at once.
	exited chan struct{}
}

// serverCommand prepares a program to run in dir. It inherits no settings, so
// that a developer's PGHOST or VAULT_ADDR cannot lead it anywhere.
func serverCommand(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LC_ALL=C", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true"}
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	return cmd
}

// startProcess starts a serverCommand and polls ready until it succeeds.
func startProcess(cmd *exec.Cmd, signal syscall.Signal, ready func(context.Context) error) (*process, error) {
	log, err := os.Create(filepath.Join(cmd.Dir, "log"))
	if err != nil {
		return nil, err
	}
	// Through a pipe, so that a server that can write to no file can still say so.
	piped := struct{ io.Writer }{log}
	cmd.Stdout, cmd.Stderr = piped, piped
	cmd.WaitDelay = time.Second // for children that outlive it and hold the pipe
	dieWithParent(cmd.SysProcAttr, signal)

	p := &process{cmd: cmd, signal: signal, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel signals the child when the thread that forked it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		defer log.Close()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // It ends by a signal, or await reports it.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	if err := p.await(ready); err != nil {
		p.stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", cmd.Path, err, p.output())
	}
	return p, nil
}

// output is what the process has printed so far.
func (p *process) output() string {
	text, _ := os.ReadFile(filepath.Join(p.cmd.Dir, "log")) // Gone only once its test has ended.
	return string(text)
}

func (p *process) await(ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("not ready after %s: %w", startTimeout, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// stop ends the process and waits for it. It can be called again.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(p.signal) // Fails only if it has ended.
	<-p.exited
}

// fetch makes one HTTP request, and returns the status and the body.
func fetch(ctx context.Context, method, url string, header http.Header, body io.Reader) (int, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return 0, nil, err
	}
	req.Header, req.Close = header, true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return resp.StatusCode, answer, err
}

// answersOK is a readiness check that wants a 200 from url.
func answersOK(url string, header http.Header) func(context.Context) error {
	return func(ctx context.Context) error {
		status, body, err := fetch(ctx, http.MethodGet, url, header, nil)
		if err == nil && status != http.StatusOK {
			return fmt.Errorf("GET %s: status %d: %s", url, status, body)
		}
		return err
	}
}

// StartTied starts a command that is killed if the test binary dies. The caller waits for it.
func StartTied(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	dieWithParent(cmd.SysProcAttr, syscall.SIGKILL)
	return cmd.Start()
}
