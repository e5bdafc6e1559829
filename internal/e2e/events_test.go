package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestEvents(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		tests := map[string]func(*testing.T, estate){
			"shape": anEventIsACloudEvent, "pages": pagesGoOn, "team-grants": aReaderHearsOnlyWhatItMayRead,
			"stream": aStreamStartsNowOrAtACursor, "partial": whatAFailureLeavesHasItsEvent,
		}
		everyKind(tests, "changes", eachChangeHasOneEvent)
		newEstate(t, store).each(t, tests)
	})
}

func eachChangeHasOneEvent(_ *testing.T, e estate, k written) {
	e.write(k, "?dry_run=true", "a", "").is(200)
	e.write(k, "", "a", "").is(201)
	e.write(k, "", "a", "").is(200)
	e.write(k, "", "a", "", `"ttl": "1h"`).is(200)
	keyed := e
	keyed.client = e.with("Idempotency-Key: refused")
	keyed.write(k, "", "b", "").is(409)
	keyed.client = e.with("Idempotency-Key: twice")
	keyed.write(k, k.consent, "b", "").is(200)
	keyed.write(k, k.consent, "b", "").is(200)
	e.backend.Inject(backend.Fault{Method: "PUT", Name: e.ns + ".b.first", Status: 500})
	e.write(k, "", "b", "+").is(502)
	e.delete(e.at(k.path)).is(204)
	e.write(k, "", "c", "").is(201)
	e.delete(e.at(k.path + "?forget=true")).is(204)
	s := " " + k.subject + " "
	e.told(k.made+s+"1", k.changed+s+"2", "failed"+s+"2", "deleted"+s+"2", k.made+s+"1", "deleted"+s+"1")
}

func whatAFailureLeavesHasItsEvent(_ *testing.T, e estate) {
	e.backend.Inject(backend.Fault{Method: "POST", Name: "partial.a.first", Status: 400})
	e.write(writtenKinds["instance"], "", "a", "").is(422)
	e.backend.Inject(backend.Fault{Name: "partial.b", PathSuffix: "/confirm", Status: 400})
	e.put(e.at("resources/test_object/b"), `{"spec": {"name": "partial.b", "confirm": true}}`).is(422)
	id := e.backend.Put(backend.Object{Name: "partial.c"}).ID
	e.put(e.at("resources/test_object/c"), `{"import_id": "`+id+`", "spec": {"name": "partial.c", "value": "new"}}`).is(201)
	e.told("failed pair/x 0", "created test_object/b 1", "failed test_object/b 1", "created test_object/c 1")
}

func anEventIsACloudEvent(_ *testing.T, e estate) {
	operation := e.write(writtenKinds["object"], "", "a", "").is(201).text("/operation")
	page := e.get(e.at("events")).is(200).has("/items/0/specversion", "1.0").has("/items/0/source", "/v1/namespaces/shape").
		has("/items/0/type", "tofugate.resource.created").has("/items/0/subject", "test_object/x").
		has("/items/0/data", map[string]any{"namespace": "shape", "type": "test_object", "name": "x", "revision": 1, "operation": operation, "by": "dev"})
	e.get(e.at("events?cursor="+page.text("/items/0/id"))).lists("/items", "/id")
}

func pagesGoOn(_ *testing.T, e estate) {
	empty := e.get(e.at("events")).lists("/items", "/id").text("/next")
	for _, name := range []string{"a", "b", "c"} {
		e.put(e.at("resources/test_nested/"+name), `{"spec": {}}`).is(201)
	}
	e.put(e.at("stacks/a"), `{resources: {}}`).is(201)
	next := e.get(e.at("events?limit=2&cursor="+empty)).lists("/items", "/data/name", "a", "b").text("/next")
	next = e.get(e.at("events?cursor="+next)).lists("/items", "/subject", "test_nested/c", "stack/a").text("/next")
	next = e.get(e.at("events?cursor="+next)).lists("/items", "/id").text("/next")
	e.delete(e.at("resources/test_nested/a")).is(204)
	e.get(e.at("events?cursor="+next)).lists("/items", "/type", "tofugate.resource.deleted")

	e.get(e.at("events?type=stack")).lists("/items", "/subject", "stack/a")
	e.get(e.at("events?type=test_nested&name=a")).lists("/items", "/type", "tofugate.resource.created", "tofugate.resource.deleted")
	e.get(e.at("events?type=tofugate.resource.deleted")).lists("/items", "/subject", "test_nested/a")
	e.get(e.at("events?type=tofugate.resource.delete")).fails(400, "malformed").says("did you mean")
	e.get(e.at("events?name=%00")).is(400)
	e.cli("dev", 0, []string{"events", "--type", "deleted"}, "test_nested/a")
	e.get(e.at("events?cursor=nonsense")).fails(400, "malformed")
	e.get(e.at("events?cursor=AAAAAQAAAAAAAAAAAAAAAA")).fails(410, "cursor_expired") // from after a backup
}

func aReaderHearsOnlyWhatItMayRead(t *testing.T, e estate) {
	stream := e.by("reader").stream(t, e.at("events"))
	e.put(e.at("resources/test_nested/unheard"), `{"spec": {}}`).is(201)
	e.put(e.at("stacks/unheard"), `{resources: {a: {$type: test_object, name: team-grants.a}, n: {$type: test_nested}}}`).is(201)
	e.put(e.at("stacks/heard"), `{resources: {a: {$type: test_object, name: team-grants.b}}}`).is(201)
	e.put(e.at("resources/test_object/heard"), named("team-grants.c")).is(201)
	e.put("elsewhere/resources/test_nested/a", `{"spec": {}}`).is(201)
	e.by("reader").told("applied stack/heard 1", "created test_object/heard 1")
	stream.gives("stack/heard", "test_object/heard")
	e.by("reader").get("/v1/events?limit=1000").says("test_object/heard").hides("unheard", "elsewhere")
	e.by("lead").get("/v1/events").lists("/items", "/data/name", "unheard", "unheard", "heard", "heard")
	e.by("guest").get("/v1/events").fails(403, "forbidden")
	e.by("lead").get("elsewhere/events").fails(403, "forbidden")
	e.by("lead").with("Accept: text/event-stream").get("elsewhere/events").fails(403, "forbidden")
}

// eventStream is an open stream, read as its standard says.
type eventStream struct {
	t      *testing.T
	lines  *bufio.Reader
	lastID string
}

// stream returns once the gateway has said where the stream starts.
func (e estate) stream(t *testing.T, path string, headers ...string) *eventStream {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url+"/v1/namespaces/"+path, nil)
	must(t, err)
	for _, header := range e.with(append(headers, "Accept: text/event-stream")...).headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("the stream starts with %d and %v", response.StatusCode, response.Header)
	}
	s := &eventStream{t: t, lines: bufio.NewReader(response.Body)}
	if data, err := s.message(); data != "" || s.lastID == "" {
		t.Fatalf("the stream starts with %q and %v", data, err)
	}
	return s
}

func (s *eventStream) message() (data string, err error) {
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil || line == "\n" {
			return data, err
		}
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			s.lastID = strings.TrimSpace(id)
		} else {
			data += strings.TrimPrefix(line, "data: ")
		}
	}
}

// gives checks the subjects of the next events.
func (s *eventStream) gives(subjects ...string) {
	s.t.Helper()
	for len(subjects) > 0 {
		data, err := s.message()
		if must(s.t, err); data == "" {
			continue
		}
		var e sdk.Event
		if must(s.t, json.Unmarshal([]byte(data), &e)); e.Subject != subjects[0] || e.ID != s.lastID {
			s.t.Fatalf("want %s with the id %s, not %s", subjects[0], s.lastID, data)
		}
		subjects = subjects[1:]
	}
}

// ends checks that the gateway ends the stream, with no further event.
func (s *eventStream) ends() {
	s.t.Helper()
	if rest, err := io.ReadAll(s.lines); err != nil || strings.Contains(string(rest), "data:") {
		s.t.Fatalf("the stream ends with %q and %v", rest, err)
	}
}

func aStreamStartsNowOrAtACursor(t *testing.T, e estate) {
	create := func(name string) { e.put(e.at("resources/test_nested/"+name), `{"spec": {}}`).is(201) }
	start := e.get(e.at("events")).text("/next")
	create("a")
	now, only := e.stream(t, e.at("events")), e.stream(t, e.at("events?name=c"))
	create("b")
	now.gives("test_nested/b")
	create("c")
	only.gives("test_nested/c")
	e.stream(t, e.at("events?cursor="+start)).gives("test_nested/a", "test_nested/b", "test_nested/c")
	e.stream(t, e.at("events?cursor="+start), "Last-Event-ID: "+now.lastID).gives("test_nested/c")
	e.with("Accept: text/event-stream", "Last-Event-ID: nonsense").get(e.at("events")).fails(400, "malformed")
}

func TestAStreamEndsWithItsTokenAndIsCapped(t *testing.T) {
	t.Parallel()
	const limits = "limits: {streams: 1}\n"
	e := newEstate(t, limits)
	revoked, kept := e.by("reader").stream(t, "acme/events"), e.stream(t, "acme/events")
	e.with("Accept: text/event-stream").get("acme/events").fails(429, "throttled")
	e.gateway.reconfigure(strings.Replace(estateConfig(e.backend, limits), `types: [test_object], allow: [read]`, `types: [test_object], allow: [import]`, 1))
	e.put("acme/resources/test_object/a", named("a")).is(201)
	revoked.ends()
	kept.gives("test_object/a")
	e.gateway.stop()
	kept.ends()
}

func TestAFollowerOutlastsItsReplica(t *testing.T) {
	t.Parallel()
	b, store := backend.New(t, backend.Options{}), postgresStore(t, testenv.Postgres(t))
	writer := estate{backend: b, ns: "acme"}.on(newEstateSite(t, b, store).serve())
	followed := newEstateSite(t, b, store).serve("--listen", fmt.Sprint("127.0.0.1:", testenv.FreePort(t)))
	create := func(n int) { writer.put(fmt.Sprint("acme/resources/test_nested/n", n), `{"spec": {}}`).is(201) }
	start := writer.get("acme/events").text("/next")
	create(0)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	n := 0
	for e, err := range (&sdk.Client{URL: followed.url, Token: "key-of-dev"}).Follow(ctx, "", start) {
		if must(t, err); e.Data.Name != fmt.Sprint("n", n) {
			t.Fatalf("the event %d is %+v", n, e)
		}
		switch n++; n {
		case 2:
			followed.kill()
			create(n)
			followed = followed.restart()
		case 4:
			return
		default:
			create(n)
		}
	}
}

func TestACursorExpires(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	e := newEstate(t, postgresStore(t, url))
	for _, name := range []string{"a", "b", "c"} {
		e.put("acme/resources/test_nested/"+name, `{"spec": {}}`).is(201)
	}
	ids := e.get("acme/events").each("/items", "/id")
	editStore(t, url, `UPDATE record_events SET at = at - 31 * 86400e6 WHERE name <> 'c'`)
	e = e.on(e.gateway.restart())
	eventually(t, "old events are dropped", func() bool { return len(e.story()) == 1 })
	e.get("acme/events?cursor="+ids[0]).fails(410, "cursor_expired")
	e.with("Accept: text/event-stream").get("acme/events?cursor="+ids[0]).fails(410, "cursor_expired")
	e.get("acme/events?cursor="+ids[1]).lists("/items", "/id", ids[2]) // after which nothing is lost
}
