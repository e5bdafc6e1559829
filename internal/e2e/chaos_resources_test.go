package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

var (
	// With no import_id rule the backend takes a name twice, so that only the gateway prevents it.
	_ = addChaosWorkload(func(run *chaosRun) chaosWorkload {
		w := &resourceChaos{run: run, namespace: "plain", backend: run.backend("plain", backend.Allow)}
		run.holdCreate = w.holdCreate
		return w
	})
	// An import_id rule says that a name finds one object, so its backend must see to that: an
	// interrupted create may land after a retry has looked for it. A create that the gateway wrongly
	// repeats shows there as a 409.
	_ = addChaosWorkload(func(run *chaosRun) chaosWorkload {
		return &resourceChaos{run: run, namespace: "findable", findable: true, backend: run.backend("findable", backend.Refuse)}
	})
)

// resourceChaos creates, updates, replaces and deletes single resources. No object's name is used
// twice, not even by a replacement, so a second create of a name is an object made twice.
type resourceChaos struct {
	run       *chaosRun
	namespace string
	findable  bool
	backend   *backend.Backend

	mu        sync.Mutex
	resources []*chaosResource
}

// chaosResource is what a client has been told of a resource.
type chaosResource struct {
	replicas        []*chaosReplica // that its client knows
	path            string
	id, name, value string // of its object; id is empty once it is deleted
	doubtful        bool   // its last write was not acknowledged, so the above say nothing
	tries           []<-chan *reply
}

func (w *resourceChaos) config() string { return "" }

func (w *resourceChaos) clients() int { return *chaosClients }

func (w *resourceChaos) client(name string, random *rand.Rand) func() {
	var mine []*chaosResource
	operations := 0
	return func() {
		operations++
		key, roll, pick := fmt.Sprintf("%s-%d", name, operations), random.IntN(100), random.Int()
		at := chaosPickFree(mine, pick)
		if at < 0 || roll < 30 {
			if r := w.create(w.run.replicas, key, roll%2 == 0); r.stands() {
				mine = append(mine, r)
			}
			return
		}
		r := mine[at]
		switch w.checkObject(r); {
		case roll < 65:
			w.write(r, "update", key, http.MethodPut, r.path, r.name)
		case roll < 82:
			w.write(r, "replace", key, http.MethodPut, r.path+"?allow_replace=true", key)
		default:
			w.write(r, "delete", key, http.MethodDelete, r.path, r.name)
		}
		if !r.stands() {
			mine[at] = mine[len(mine)-1]
			mine = mine[:len(mine)-1]
		}
	}
}

// chaosPickFree returns the index of the first resource from pick on that is not resting, or -1.
func chaosPickFree(resources []*chaosResource, pick int) int {
	for i := range resources {
		if at := (pick%len(resources) + i) % len(resources); !resources[at].resting() {
			return at
		}
	}
	return -1
}

func (r *chaosResource) stands() bool { return !r.doubtful && r.id != "" }

// resting reports whether a try at the resource's last write is still unanswered.
func (r *chaosResource) resting() bool { return chaosUnanswered(r.tries) > 0 }

// create leaves the record's name to the gateway unless named, so that only the key makes a retry safe.
func (w *resourceChaos) create(replicas []*chaosReplica, key string, named bool) *chaosResource {
	r, collection := &chaosResource{replicas: replicas}, w.namespace+"/resources/object"
	if named {
		r.path = collection + "/" + key
		w.write(r, "create", key, http.MethodPut, r.path, key)
	} else {
		w.write(r, "create", key, http.MethodPost, collection, key)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resources = append(w.resources, r)
	return r
}

// holdCreate makes one more resource, through one replica, and has the backend hold its answer back.
// It is checked like any other.
func (w *resourceChaos) holdCreate(r *chaosReplica) (end func()) {
	for {
		key := fmt.Sprint("held-", w.run.count("felt", "creates held open for a fault"))
		stall := w.backend.Inject(backend.Fault{Method: http.MethodPost, Name: key, AfterCommit: true, Stall: true})
		answered := make(chan struct{})
		w.run.requests.Go(func() {
			defer close(answered)
			w.create([]*chaosReplica{r}, key, true)
		})
		select {
		case <-stall.Arrived:
			return stall.Release
		case <-answered: // it was given up before its call, as when a lease lapses
			stall.Release()
		}
		if w.run.t.Failed() {
			w.run.t.FailNow()
		}
	}
}

// write gives the resource an object of this name, with the key as its value, or deletes it.
func (w *resourceChaos) write(r *chaosResource, kind, key, method, path, name string) {
	body := objectBody(name, key, w.findable, `"secret": `+quote(chaosSecret))
	if method == http.MethodDelete {
		body = ""
	}
	w.run.count("operations", kind)
	answer := w.run.writeTo(r.replicas, key, method, path, body)
	r.tries, r.doubtful = answer.tries, answer.reply == nil || answer.status >= 300
	switch {
	case answer.reply == nil:
	case answer.status == http.StatusNoContent:
		r.id = ""
	case answer.status < 300:
		r.path = w.namespace + "/resources/object/" + chaosField(answer.reply, "/name")
		r.id, r.name, r.value = chaosField(answer.reply, "/id"), name, key
	case chaosField(answer.reply, "/code") != "outcome_unknown" || kind == "update" || kind == "delete":
		w.run.violated("every write is made, or a create is unknown", "%s", answer)
	case w.findable:
		w.run.violated("with an import_id rule, no unknown outlasts the retries", "%s", answer)
	default:
		w.run.count("unknown", "writes that ended in outcome_unknown")
		if chaosField(answer.reply, "/resource") == "" {
			w.run.violated("an unknown outcome names its record", "%s", answer)
		}
	}
	w.checkObject(r)
}

// checkObject holds the backend to what the client has been told.
func (w *resourceChaos) checkObject(r *chaosResource) {
	if r.doubtful {
		return
	}
	switch objects := w.backend.Named(r.name); {
	case r.id == "" && len(objects) == 0:
	case len(objects) == 0:
		w.run.violated("every acknowledged write is there", "%s has no object", r.path)
	case objects[0].ID != r.id || objects[0].Value != r.value:
		w.run.violated("every acknowledged write is there", "%s was to have the id %q and the value %s, but the backend has %+v", r.path, r.id, r.value, objects[0])
	}
}

// chaosRecord is a record as a list shows it.
type chaosRecord struct{ path, status, id, name, value string }

func (w *resourceChaos) records(c *client) (records []chaosRecord) {
	for query := "?limit=50"; ; {
		page := c.get(w.namespace + "/resources/object" + query).is(200)
		for _, item := range page.at("/items").Items {
			record := chaosRecord{
				path: w.namespace + "/resources/object/" + item.At("/name").Text, status: item.At("/status").Text,
				name: item.At("/spec/name").Text, value: item.At("/spec/value").Text,
			}
			if id := item.At("/id"); !id.IsNull() {
				record.id = id.Text
			}
			records = append(records, record)
		}
		if page.at("/next").IsNull() {
			return records
		}
		query = "?limit=50&cursor=" + url.QueryEscape(page.text("/next"))
	}
}

func (w *resourceChaos) check(c *client) {
	records, objects := w.records(c), w.backend.Objects()
	w.checkAcknowledged(records)
	w.checkMadeOnce()
	w.checkAccountedFor(records, objects)

	// Every record can be written again, and with the records go all the objects.
	chaosEach(records, func(record chaosRecord) {
		w.run.count("at the end", record.status+" records")
		w.dispose(record)
	})
	if left := w.backend.Objects(); len(left) > 0 {
		w.run.violated("deleting every record leaves no object", "%d are left, such as %+v", len(left), left[0])
	}
}

func (w *resourceChaos) checkAcknowledged(records []chaosRecord) {
	byPath := map[string]chaosRecord{}
	for _, record := range records {
		byPath[record.path] = record
	}
	for _, r := range w.resources {
		if w.checkObject(r); r.doubtful {
			continue
		}
		got, want := byPath[r.path], chaosRecord{}
		if r.id != "" {
			want = chaosRecord{r.path, "ready", r.id, r.name, r.value}
		}
		if got != want {
			w.run.violated("every acknowledged write is there", "the record of %s is %+v, want %+v", r.path, got, want)
		}
		for _, try := range r.tries {
			if late := <-try; late != nil && late.status/100 == 2 && late.status != 202 && chaosField(late, "/id") != r.id {
				w.run.violated("one key has one outcome", "%s has the id %q, but another try got %s", r.path, r.id, late)
			}
		}
	}
}

func (w *resourceChaos) checkMadeOnce() {
	made := map[string]int{}
	for _, request := range w.backend.Ledger() {
		if request.Effect != backend.Created {
			continue
		}
		if made[request.Name]++; made[request.Name] == 2 {
			w.run.violated("no object is made twice", "%s in %s", request.Name, w.namespace)
		}
	}
}

func (w *resourceChaos) checkAccountedFor(records []chaosRecord, objects []backend.Object) {
	recordedIDs, unknownNames := map[string]bool{}, map[string]bool{}
	for _, r := range records {
		recordedIDs[r.id] = true
		if r.status == "unknown" {
			unknownNames[r.name] = true
		}
	}
	values := map[string]string{} // by id
	for _, o := range objects {
		values[o.ID] = o.Value
		w.run.count("at the end", "objects")
		if !recordedIDs[o.ID] && !unknownNames[o.Name] {
			w.run.violated("every object has a record, or an unknown one", "%+v in %s", o, w.namespace)
		}
	}
	for _, r := range records {
		if r.status == "unknown" && w.findable {
			w.run.violated("with an import_id rule, no unknown outlasts the retries", "%+v", r)
		}
		if value, found := values[r.id]; r.status == "ready" && (!found || value != r.value) {
			w.run.violated("every ready record has its object", "%+v", r)
		}
	}
}

// dispose deletes a record, after resolving it as an operator would if it is unknown.
func (w *resourceChaos) dispose(r chaosRecord) {
	write := func(method, path, body string) {
		if answer := w.run.write("end "+method+" "+r.path, method, path, body); answer.reply != nil && answer.status >= 300 {
			w.run.violated("every record can be written again", "%s", answer)
		}
	}
	switch objects := w.backend.Named(r.name); {
	case r.status != "unknown":
	case len(objects) == 0:
		w.run.count("unknown", "records with no object, forgotten")
		write(http.MethodDelete, r.path+"?forget=true", "")
		return
	default:
		w.run.count("unknown", "records with an object, adopted")
		write(http.MethodPut, r.path, `{"import_id": `+quote(objects[0].ID)+`}`)
	}
	write(http.MethodDelete, r.path, "")
}
