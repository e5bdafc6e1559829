package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	wire "github.com/tofugate/tofugate/api/client"
)

// chaosHeard is the events that a follower has taken, in the order in which they came.
type chaosHeard struct {
	mu     sync.Mutex
	events []*wire.Event
	ids    map[string]bool
}

func (h *chaosHeard) add(e *wire.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, e)
	if h.ids == nil {
		h.ids = map[string]bool{}
	}
	h.ids[e.ID] = true
}

func (h *chaosHeard) distinct() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.ids)
}

// await waits for so many different events. A follower may be far behind, so it gives up only once no new one comes.
func (h *chaosHeard) await(events int) {
	for had := h.distinct(); had < events; had = h.distinct() {
		chaosAwait(patience, func() bool { return h.distinct() > had })
		if h.distinct() == had {
			return
		}
	}
}

func (h *chaosHeard) all() []*wire.Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.events)
}

// chaosStream follows /v1/events through the faults. Each of its connections goes to any replica.
type chaosStream struct {
	chaosHeard
	run  *chaosRun
	name string
	// stop ends it, and returns all the bytes that it has read.
	stop func() string
	text bytes.Buffer
}

// follow starts a stream at the present. It leaves a connection after so many events, if no fault has ended it sooner.
func (run *chaosRun) follow(name string, eventsPerConnection int) *chaosStream {
	s := &chaosStream{run: run, name: name}
	cursor := run.replicas[0].current.Load().get("/v1/events").is(200).text("/next")
	c := &wire.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: s}, Attempts: math.MaxInt}
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		for {
			taken := 0
			for e, err := range c.Follow(ctx, "", cursor) {
				if err != nil {
					if ctx.Err() == nil {
						run.violated("a stream can always go on", "%s got %v", name, err)
					}
					return
				}
				s.add(e)
				cursor = e.ID
				if taken++; taken == eventsPerConnection {
					break
				}
			}
		}
	})
	s.stop = func() string {
		cancel()
		following.Wait()
		return s.text.String()
	}
	run.t.Cleanup(func() { s.stop() })
	return s
}

// RoundTrip is the stream's load balancer. It also keeps the bytes, since the client drops fields that it does not know.
func (s *chaosStream) RoundTrip(request *http.Request) (*http.Response, error) {
	replica := s.run.replicas[rand.N(len(s.run.replicas))].current.Load()
	request = request.Clone(request.Context())
	request.URL.Host = strings.TrimPrefix(replica.url, "http://")
	response, err := replica.http.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	s.run.count("followers", "connections of "+s.name)
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(response.Body, &s.text), response.Body}
	return response, nil
}

// chaosWebhook receives deliveries, and refuses one in a hundred, or all while it is down.
type chaosWebhook struct {
	chaosHeard
	run      *chaosRun
	verifier *standardwebhooks.Webhook
	config   string // top-level YAML that names it
	down     atomic.Bool
}

// keepStep has the receiver down for 100 of every 400 writes. Without a backlog, two events of one
// record would seldom be waiting at once, and any sender would keep them in order.
func (w *chaosWebhook) keepStep(writes int) { w.down.Store(writes%400 >= 50 && writes%400 < 150) }

func (run *chaosRun) startWebhook() *chaosWebhook {
	secret := "whsec_" + newKey()
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(run.t, err)
	w := &chaosWebhook{run: run, verifier: verifier}
	server := httptest.NewServer(w)
	run.t.Cleanup(server.Close)
	file := (&site{t: run.t, dir: run.t.TempDir()}).write("hook.secret", secret)
	w.config = fmt.Sprintf("webhooks:\n  chaos: {url: %q, secret_file: %q}\n", server.URL, file)
	return w
}

func (w *chaosWebhook) ServeHTTP(answer http.ResponseWriter, delivery *http.Request) {
	body, err := io.ReadAll(delivery.Body)
	if err != nil { // its sender has been killed
		answer.WriteHeader(http.StatusBadRequest)
		return
	}
	if err := w.verifier.Verify(body, delivery.Header); err != nil {
		w.run.violated("every delivery is signed", "%v: %s", err, body)
	}
	w.run.checkNoSecret("a delivery", string(body))
	e := new(wire.Event)
	if id := delivery.Header.Get("webhook-id"); json.Unmarshal(body, e) != nil || e.ID != id {
		w.run.violated("a delivery is the event with its id", "%s came as %s", body, id)
	}
	if w.down.Load() || rand.N(100) == 0 {
		w.run.count("followers", "deliveries refused")
		answer.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.add(e)
}

// readPages returns every event, from pages that the replicas give in turn.
func (run *chaosRun) readPages() (events []*wire.Event) {
	const limit = 100
	for number, cursor := 0, ""; ; number++ {
		replica := run.replicas[number%len(run.replicas)].current.Load()
		answer := replica.get(fmt.Sprint("/v1/events?limit=", limit, cursor)).is(200)
		run.checkNoSecret("a page of events", answer.body)
		var page wire.Page[*wire.Event]
		must(run.t, json.Unmarshal([]byte(answer.body), &page))
		events = append(events, page.Items...)
		if len(page.Items) < limit {
			return events
		}
		cursor = "&cursor=" + *page.Next
	}
}

// check holds the stream to the pages: the same events in the same order, each once.
func (s *chaosStream) check(paged []*wire.Event) {
	s.await(len(paged))
	s.run.checkNoSecret(s.name, s.stop())
	heard := s.all()
	for i := range min(len(heard), len(paged)) {
		if quote(heard[i]) != quote(paged[i]) {
			s.run.violated("a stream misses and repeats nothing", "event %d of %s is %s, but the pages have %s", i, s.name, quote(heard[i]), quote(paged[i]))
			return
		}
	}
	if len(heard) != len(paged) {
		s.run.violated("a stream misses and repeats nothing", "%s has %d events, but the pages have %d", s.name, len(heard), len(paged))
	}
}

// check holds the deliveries to the pages, as a receiver has them that drops the ids that it has seen.
func (w *chaosWebhook) check(paged []*wire.Event) {
	w.await(len(paged))
	first, repeats := chaosWithoutRepeats(w.all())
	for range repeats {
		w.run.count("followers", "deliveries repeated")
	}
	if len(first) != len(paged) {
		w.run.violated("a webhook gets every event", "it has %d, but the pages have %d", len(first), len(paged))
	}
	delivered := chaosByRecord(first)
	for record, want := range chaosByRecord(paged) {
		if got := delivered[record]; quote(got) != quote(want) {
			w.run.violated("a webhook gets each record's events in order", "%s has %s, but the pages have %s", record, chaosBrief(got), chaosBrief(want))
		}
	}
}

// chaosWithoutRepeats drops each event that is the same as an earlier one in every field.
func chaosWithoutRepeats(events []*wire.Event) (first []*wire.Event, repeats int) {
	seen := map[string]bool{}
	for _, e := range events {
		if text := quote(e); !seen[text] {
			seen[text] = true
			first = append(first, e)
		}
	}
	return first, len(events) - len(first)
}
