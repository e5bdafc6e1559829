package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Client calls one gateway. It is safe for concurrent use, once its fields are set.
type Client struct {
	URL   string // where the gateway is, such as http://127.0.0.1:8080
	Token string // a bearer token, if the gateway asks for one
	// HTTP sends the requests; nil is http.DefaultClient. Redirects are never followed.
	HTTP *http.Client
	// Attempts bounds how often a request is sent while it fails in a way that may pass. Zero is 5.
	Attempts int
}

const (
	defaultAttempts = 5
	firstBackoff    = 100 * time.Millisecond
	longestBackoff  = 10 * time.Second
)

// answer is a response that is not an error, read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// call sends a request, and decodes its JSON answer. An answer with no content gives nil.
func call[T any](ctx context.Context, c *Client, r *request) (*T, error) {
	a, err := c.do(ctx, r)
	if err != nil || a.status == http.StatusNoContent {
		return nil, err
	}
	result := new(T)
	if err := json.Unmarshal(a.body, result); err != nil {
		return nil, fmt.Errorf("the answer from %s is not a gateway's: %w", c.URL, err)
	}
	switch result := any(result).(type) {
	case *Resource:
		result.ETag = a.header.Get("ETag")
	case *Stack:
		result.ETag = a.header.Get("ETag")
	}
	return result, nil
}

// text sends a request, and returns its answer as it came.
func (c *Client) text(ctx context.Context, r *request) ([]byte, error) {
	a, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	return a.body, nil
}

// do sends a request until it has a lasting outcome, or the attempts run out.
func (c *Client) do(ctx context.Context, r *request) (*answer, error) {
	if r.writes && !r.query.Has("dry_run") && r.header.Get("Idempotency-Key") == "" {
		r.header.Set("Idempotency-Key", rand.Text())
	}
	var started *Problem // the last failure of an attempt that got to work
	// Not backoff.Retry, in which a Retry-After replaces the pause and starts the doubling again.
	pauses := backoff.ExponentialBackOff{InitialInterval: firstBackoff, MaxInterval: longestBackoff, Multiplier: 2}
	for attempt := 1; ; attempt++ {
		a, err := c.finish(ctx, r)
		pause := pauses.NextBackOff()
		_, passing := errors.AsType[lostError](err)
		if p, ok := errors.AsType[*Problem](err); ok {
			if started != nil && (p.Code == "stale_plan" || p.Code == "precondition_failed") {
				return nil, started // its own work is what has changed the record
			}
			if pause, passing = max(pause, p.retryAfter), p.Retryable; p.Operation != "" {
				started = p
			}
		}
		if _, gaveUp := errors.AsType[followError](err); gaveUp || !passing || attempt >= c.attempts() {
			return a, err
		}
		if stopped := sleep(ctx, pause); stopped != nil {
			return nil, fmt.Errorf("%w (not tried again: %w)", err, stopped)
		}
	}
}

func (c *Client) attempts() int { return cmp.Or(c.Attempts, defaultAttempts) }

// lostError is a request that got no answer, and might get one if it were sent again.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

// send makes one exchange.
func (c *Client) send(ctx context.Context, r *request) (*answer, error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.read(response)
}

// open sends a request, and returns as its answer starts.
func (c *Client) open(ctx context.Context, r *request) (*http.Response, error) {
	target, err := r.url(c.URL)
	if err != nil {
		return nil, err
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if outgoing.Header = r.header.Clone(); c.Token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.Token)
	}
	// A redirect would turn a DELETE into a GET, whose success would pass for the DELETE's.
	sender := *cmp.Or(c.HTTP, http.DefaultClient)
	sender.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := sender.Do(outgoing)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || err != nil && ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		return nil, lostError{err}
	}
	return response, nil
}

// read takes an answer whole.
func (c *Client) read(response *http.Response) (_ *answer, err error) {
	defer response.Body.Close()
	a := &answer{status: response.StatusCode, header: response.Header}
	if a.body, err = io.ReadAll(response.Body); err != nil {
		return nil, lostError{fmt.Errorf("reading the answer from %s: %w", c.URL, err)}
	}
	if a.status >= http.StatusMultipleChoices {
		return nil, a.problem()
	}
	return a, nil
}

// problem reads an error. One that is not the gateway's own, such as a proxy's, gets no code.
func (a *answer) problem() *Problem {
	p := new(Problem)
	if json.Unmarshal(a.body, p) != nil || p.Code == "" {
		p = &Problem{Title: http.StatusText(a.status)}
		p.Detail = strings.TrimSpace(fmt.Sprintf("%s %.200s", p.Title, cmp.Or(a.header.Get("Location"), string(a.body))))
		p.Retryable = a.status == http.StatusTooManyRequests || a.status >= http.StatusBadGateway && a.status <= http.StatusGatewayTimeout
	}
	p.Status = a.status
	if seconds, err := strconv.ParseUint(a.header.Get("Retry-After"), 10, 31); err == nil {
		p.retryAfter = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(a.header.Get("Retry-After")); err == nil {
		p.retryAfter = time.Until(when)
	}
	return p
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
