package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// benchStreams times each event, from when its write is sent until each of 1,000 streams has it. Every
// stream gets every event. On PostgreSQL the writes go to another replica than the streams.
func benchStreams(b bench) {
	config := b.newStore() + randomProvider
	writer := b.serve(b.newSite(config))
	defer writer.stop()
	reader := writer
	if b.store == "PostgreSQL" {
		reader = b.serve(b.newSite(config))
		defer reader.stop()
	}
	b.unmeasured(1, b.scale(200), writer.create)
	streams := reader.openStreams(b.scale(1000))
	defer benchClose(streams)

	for _, w := range []struct {
		work  string
		pause time.Duration // the longest between two writes
	}{
		{"An event reaches 1,000 streams, from a caller that pauses for 50 ms on average", 100 * time.Millisecond},
		{"The same, from a caller that never pauses", time.Nanosecond},
	} {
		var creates timing
		start := time.Now()
		delays := writer.timeEvents(streams, &creates, b.scale(300), w.pause)
		rate := quantity{float64(len(creates.calls)) / time.Since(start).Seconds(), "/s"}
		b.report(figure{
			work: w.work, measured: delays.latency(), reference: "its write " + creates.latency() + "; " + rate.String(),
			result: quantity{quantile(delays.calls, .99).Seconds() * 1000, " ms"}, target: atMost(250),
		})
	}
}

// timeEvents makes so many creates, and returns how long each stream waited for each. The pauses are
// random, so that the writes do not fall into step with a replica's polls.
func (g *subject) timeEvents(streams []*benchStream, creates *timing, count int, pause time.Duration) *timing {
	names := make([]string, count)
	for i := range names {
		names[i] = recordName(int(g.made.Load()) + i)
	}
	arrivals, failures := make([][]time.Time, len(streams)), make([]error, len(streams))
	var reading sync.WaitGroup
	for i, s := range streams {
		reading.Go(func() { arrivals[i], failures[i] = s.await(names) })
	}
	sent := make([]time.Time, count)
	for i := range sent {
		time.Sleep(rand.N(pause))
		sent[i] = time.Now()
		g.measure(creates, 1, 1, g.create)
	}
	reading.Wait()
	must(g, errors.Join(failures...))

	delays := new(timing)
	for _, arrived := range arrivals {
		for i, at := range arrived {
			delays.calls = append(delays.calls, at.Sub(sent[i]))
		}
	}
	return delays
}

// benchUnread gives two gateways the same writes. One has 1,000 streams that nobody reads.
func benchUnread(b bench) {
	b.needProc()
	b.store = "SQLite"
	with, without := b.serveRandom(), b.serveRandom()
	defer with.stop()
	defer without.stop()
	streams := with.openStreams(b.scale(1000))
	defer benchClose(streams)
	for _, g := range []*subject{with, without} {
		g.connect(manyCallers)
		b.unmeasured(manyCallers, b.scale(2000), g.create)
	}
	b.report(figure{
		work:      "What a stream that is never read adds to peak memory, among 1,000, over 2,000 events",
		measured:  fmt.Sprintf("%s in all; the kernel has %s more to send", megabytes(with.peak()), megabytes(with.unsent())),
		reference: "with no stream " + megabytes(without.peak()).String(),
		result:    quantity{float64(with.peak()-without.peak()) / 1e3 / float64(len(streams)), " KB"},
	})
}

// unsent is how much the gateway has written to its connections that their readers' kernel has not taken.
func (g *subject) unsent() (bytes int64) {
	table, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", g.cmd.Process.Pid))
	must(g, err)
	for line := range strings.Lines(string(table)) {
		var ignored string
		var address, port, queued int64
		_, err := fmt.Sscanf(line, "%s %X:%X %s %s %X", &ignored, &address, &port, &ignored, &ignored, &queued)
		if err == nil && strings.HasSuffix(g.address, fmt.Sprint(":", port)) {
			bytes += queued
		}
	}
	return bytes
}

// benchStream is an open stream of all events.
type benchStream struct {
	*connection
	lines *bufio.Scanner
}

// openStreams returns once each stream has its place. The caller closes them.
func (g *subject) openStreams(count int) (streams []*benchStream) {
	const request = "GET /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer key-of-bench\r\nAccept: text/event-stream\r\n\r\n"
	for range count {
		c, err := dial(g.address)
		must(g, err)
		_, err = c.Write([]byte(request))
		must(g, err)
		answer, err := http.ReadResponse(c.answers, nil)
		must(g, err)
		if answer.StatusCode != http.StatusOK {
			g.Fatalf("a stream got the status %d", answer.StatusCode)
		}
		streams = append(streams, &benchStream{c, bufio.NewScanner(answer.Body)})
	}
	return streams
}

// await reads an event for each name in turn, and returns when each came.
func (s *benchStream) await(names []string) ([]time.Time, error) {
	if err := s.SetReadDeadline(time.Now().Add(5 * patience)); err != nil {
		return nil, err
	}
	arrivals := make([]time.Time, 0, len(names))
	for len(arrivals) < len(names) {
		if !s.lines.Scan() {
			return nil, errors.Join(fmt.Errorf("a stream ended after %d events", len(arrivals)), s.lines.Err())
		}
		event, isEvent := bytes.CutPrefix(s.lines.Bytes(), []byte("data: "))
		if !isEvent {
			continue
		}
		if name := names[len(arrivals)]; !bytes.Contains(event, []byte(name)) {
			return nil, fmt.Errorf("want the event of %s, not %s", name, event)
		}
		arrivals = append(arrivals, time.Now())
	}
	return arrivals, nil
}

func benchClose(streams []*benchStream) {
	for _, s := range streams {
		_ = s.Close()
	}
}
