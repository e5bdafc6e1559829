package tenant

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
)

const (
	// exitNoNamespace is how a credential command says that there is no such namespace. Shells,
	// interpreters and curl never exit with it, so a broken command is not taken for an answer.
	exitNoNamespace = 44
	// expiryField of a command's output is an RFC 3339 time, and is not part of the secret.
	expiryField = "expires_at"
	// maxCommands keeps requests for made-up namespaces from filling the machine with commands.
	maxCommands = 64
)

// runCommand reads a secret from a command's standard output. Its standard error is dropped, since
// that may hold secrets which no scrubber knows yet.
func (s *sources) runCommand(ctx context.Context, argv, passed []string) (fields *doc.Node, expires time.Time, err error) {
	output, err := s.output(ctx, argv, passed)
	if err == nil {
		fields, err = parseFields(output, doc.JSON)
	}
	if err == nil {
		fields, expires, err = cutExpiry(fields)
	}
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("the command %s: %w", argv[0], err)
	}
	return fields, expires, nil
}

func (s *sources) output(ctx context.Context, argv, passed []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.commandLimit)
	defer cancel()
	if err := s.commands.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("wait for other commands: %w", err)
	}
	defer s.commands.Release(1)

	var output boundedOutput
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout = s.Dir, s.environment(passed, nil, false), &output
	cmd.WaitDelay = time.Second // for a child of the command that keeps its output open
	cancelWithChildren(cmd)

	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay), len(output) > maxSecretBytes:
		return output, nil
	case cmd.ProcessState.ExitCode() == exitNoNamespace:
		return nil, ErrNoNamespace
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("it did not finish within %s", s.commandLimit)
	default:
		return nil, err
	}
}

// boundedOutput fails once it holds more than a secret may, which stops the command.
type boundedOutput []byte

func (b *boundedOutput) Write(data []byte) (int, error) {
	if *b = append(*b, data...); len(*b) > maxSecretBytes {
		return 0, errors.New("too much output")
	}
	return len(data), nil
}

func cutExpiry(output *doc.Node) (fields *doc.Node, expires time.Time, err error) {
	if value := output.Get(expiryField); !value.IsNull() {
		if expires, err = time.Parse(time.RFC3339, value.Text); err != nil {
			return nil, expires, errors.New(expiryField + " must be a time such as 2030-01-02T15:04:05Z")
		}
		if !expires.After(time.Now()) {
			return nil, expires, errors.New(expiryField + " is in the past")
		}
	}
	return output.Without(expiryField), expires, nil
}
