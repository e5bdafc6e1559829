package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// timing gathers how long calls took, over any number of rounds.
type timing struct {
	calls []time.Duration
	rates []float64 // calls a second, in each round
}

// measure adds a round of n calls, shared between callers that each wait for their last answer. A
// call is told its caller, and its number among all that this timing has seen.
func (b bench) measure(t *timing, callers, n int, call func(caller, number int) error) {
	b.Helper()
	first, took, failures := len(t.calls), make([]time.Duration, n), make([]error, callers)
	var next atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for caller := range callers {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && failures[caller] == nil; i = int(next.Add(1)) - 1 {
				sent := time.Now()
				failures[caller] = call(caller, first+i)
				took[i] = time.Since(sent)
			}
		})
	}
	running.Wait()
	t.calls, t.rates = append(t.calls, took...), append(t.rates, float64(n)/time.Since(start).Seconds())
	must(b, errors.Join(failures...))
}

// unmeasured is measure for calls that only warm something up, or fill it.
func (b bench) unmeasured(callers, n int, call func(caller, number int) error) {
	b.Helper()
	b.measure(new(timing), callers, n, call)
}

func quantile[N time.Duration | float64 | int64](values []N, q float64) N {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

func (t *timing) median() time.Duration { return quantile(t.calls, .5) }
func (t *timing) rate() float64         { return quantile(t.rates, .5) }

// latency has a p99 only where there are calls enough to give one.
func (t *timing) latency() string {
	if len(t.calls) < 100 {
		return duration(t.median()).String()
	}
	return fmt.Sprintf("%s, p99 %s", duration(t.median()), duration(quantile(t.calls, .99)))
}

func (t *timing) throughput() string {
	return fmt.Sprintf("%s; %s", quantity{t.rate(), "/s"}, t.latency())
}

// connection is a caller that costs little, since it shares the cores with what it measures.
type connection struct {
	net.Conn
	answers *bufio.Reader
	request []byte
	body    bytes.Buffer // of the last answer
}

func dial(address string) (*connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, answers: bufio.NewReader(conn)}, nil
}

// send makes a request, and requires a status.
func (c *connection) send(method, path, body string, status int) error {
	return c.sendFor(&c.body, method, path, body, status)
}

// sendFor is send with another place for the body of an answer that has the right status.
func (c *connection) sendFor(into io.Writer, method, path, body string, status int) error {
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer key-of-bench\r\nContent-Length: %d\r\n\r\n%s",
		method, path, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return err
	}
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	c.body.Reset()
	if answer.StatusCode != status {
		into = &c.body
	}
	if _, err := io.Copy(into, answer.Body); err != nil {
		return err
	}
	if answer.StatusCode != status {
		return fmt.Errorf("%s %s: want status %d, got %d %.500s", method, path, status, answer.StatusCode, &c.body)
	}
	return nil
}
