package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tofugate/tofugate/api/client"
)

// source is a stack's document or a resource's body, and what flags add to it.
type source struct {
	file            string
	inputs, replace []string

	text    []byte
	options []client.Option
}

// name is the document as a fault's place names it.
func (d *source) name() string {
	if d.file == "-" {
		return "<stdin>"
	}
	return d.file
}

// declaring lets the command take a document.
func (s *session) declaring() *session {
	flags := s.Flags()
	flags.StringVarP(&s.source.file, "file", "f", "", "the stack's document, in YAML or JSON; - reads standard input")
	flags.StringArrayVar(&s.source.inputs, "input", nil, "set an input, as `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&s.source.replace, "replace", nil, "replace the resource at `ADDRESS`; may be repeated")
	_ = s.MarkFlagFilename("file", "yaml", "yml", "json") // the flag was just made
	s.completeFlag("replace", s.completeAddress)
	return s
}

func (s *session) readSource(ctx context.Context) error {
	d := &s.source
	for _, input := range d.inputs {
		name, value, ok := strings.Cut(input, "=")
		if !ok || name == "" {
			return errors.New("--input must have the form NAME=VALUE") // what was given may be a secret
		}
		d.options = append(d.options, client.Input(name, value))
	}
	for _, address := range d.replace {
		d.options = append(d.options, client.Replace(address))
	}
	if d.file == "" {
		return errors.New("name the stack's document with -f FILE, or -f - for standard input")
	}
	return s.readFile(ctx)
}

// readFile reads what -f names.
func (s *session) readFile(ctx context.Context) (err error) {
	d := &s.source
	if d.file == "-" {
		d.text, err = interruptible(ctx, func() ([]byte, error) { return io.ReadAll(s.InOrStdin()) })
	} else {
		d.text, err = os.ReadFile(d.file)
	}
	if err == nil && len(bytes.TrimSpace(d.text)) == 0 { // as when the program before a pipe has failed
		return fmt.Errorf("%s is empty", d.name())
	}
	return err
}

// with returns the options for a request that carries the document.
func (d *source) with(more ...client.Option) []client.Option { return append(more, d.options...) }

// interruptible waits for a read that cannot be told to stop.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, errInterrupted
	}
}

var errInterrupted = errors.New("interrupted; nothing was changed")
