package api

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

const bodyTimeout = time.Minute

// body reads a request's body, and returns its size too. Where none belongs it refuses one:
// {"dry_run": true} must not delete.
func (s *server) body(c *call, expected bool) (tree *doc.Node, size int64, err error) {
	data, err := s.read(c)
	if err != nil {
		return nil, 0, err
	}
	if expected {
		tree, err = parse(data, c.Header.Get("Content-Type"))
	} else if text := bytes.TrimSpace(data); len(text) > 0 && string(text) != "{}" && string(text) != "null" {
		err = problem.New(problem.Malformed, "this request takes no body; its options go in the query")
	}
	return tree, int64(len(data)), err
}

// optionalBody is nil if the request has none.
func (s *server) optionalBody(c *call) (*doc.Node, error) {
	data, err := s.read(c)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	return parse(data, c.Header.Get("Content-Type"))
}

// read counts the bytes against the caller until the call ends.
func (s *server) read(c *call) ([]byte, error) {
	limit := c.as.Config.Limits.Body
	tooLarge := func() error { return problem.New(problem.TooLarge, "the body has more than %d bytes", limit) }
	if c.ContentLength > limit {
		return nil, tooLarge()
	}
	if encoding := c.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, problem.New(problem.Malformed, "the body must not be compressed")
	}
	controller := http.NewResponseController(c.w)
	_ = controller.SetReadDeadline(time.Now().Add(bodyTimeout)) // a test's recorder has no deadlines
	defer func() { _ = controller.SetReadDeadline(time.Time{}) }()

	// Room is reserved before it is used: all at once if the length is known, and else in steps.
	var data bytes.Buffer
	reader := http.MaxBytesReader(c.w, c.Body, limit)
	for step := max(c.ContentLength, 0); ; step = 64 << 10 {
		release, err := s.gateway.Buffer(c.as, step)
		if err == nil {
			c.releases = append(c.releases, release)
			data.Grow(int(step) + bytes.MinRead)
			_, err = io.CopyN(&data, reader, step)
		}
		_, overLimit := errors.AsType[*http.MaxBytesError](err)
		switch {
		case err == nil && c.ContentLength < 0:
			continue
		case err == nil || errors.Is(err, io.EOF):
			return data.Bytes(), nil
		case overLimit:
			err = tooLarge()
		case !problem.Is(err, problem.Throttled):
			err = problem.New(problem.Malformed, "the body did not arrive whole").Because(err)
		}
		return nil, err
	}
}

// parse trusts a content type that names JSON or YAML. curl's default names neither.
func parse(data []byte, contentType string) (*doc.Node, error) {
	format := doc.Detect
	switch mediaType, _, _ := mime.ParseMediaType(contentType); {
	case strings.HasSuffix(mediaType, "json"):
		format = doc.JSON
	case strings.HasSuffix(mediaType, "yaml"):
		format = doc.YAML
	case strings.HasPrefix(mediaType, "multipart/"):
		return nil, problem.New(problem.Malformed, "the body must be JSON or YAML, not a form; with curl, send it with --data-binary")
	}
	tree, err := doc.Parse(data, format)
	fault, ok := errors.AsType[*doc.Error](err)
	if !ok {
		return tree, err
	}
	code := problem.Malformed
	if fault.TooLarge {
		code = problem.TooLarge
	}
	p := problem.Of(code, problem.Fault{Pointer: fault.Pointer, Detail: fault.Detail, Line: fault.Pos.Line, Column: fault.Pos.Column})
	p.Detail = "the body cannot be read: " + fault.Error()
	if text := bytes.TrimSpace(data); len(text) > 0 && text[0] != '{' && !bytes.ContainsAny(data, "\r\n") && format != doc.JSON {
		p.Detail += " (curl -d @FILE drops line ends; --data-binary keeps them)"
	}
	return nil, p
}
