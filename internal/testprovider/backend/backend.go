// Package backend is the HTTP API behind the test provider's test_object: objects
// in memory, a ledger of requests, and faults on demand. It knows nothing of
// providers or of the gateway.
//
// To catch a create after it took effect, and before its answer:
//
//	b := backend.New(t, backend.Options{})
//	stall := b.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
//	// Start the create, with b.URL as the provider's url.
//	<-stall.Arrived
//	// b.Objects() holds the object, and the provider still waits.
//	stall.Release()
package backend

import (
	"cmp"
	"maps"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// An Object is what the backend stores. Every valid token sees every object.
type Object struct {
	ID        string            `json:"id"` // "obj-1", "obj-2" and so on; never reused.
	Name      string            `json:"name"`
	Value     string            `json:"value"`
	Owner     string            `json:"owner"`
	Secret    string            `json:"secret"`
	SecretWO  string            `json:"secret_wo"`
	Tags      map[string]string `json:"tags,omitempty"`
	Rules     []Rule            `json:"rules,omitempty"`
	Confirmed bool              `json:"confirmed"`
}

// A Rule is one `rule` block.
type Rule struct {
	Name string `json:"name"`
	Port int    `json:"port"`
}

func (o Object) clone() Object {
	o.Tags, o.Rules = maps.Clone(o.Tags), slices.Clone(o.Rules)
	return o
}

// Duplicates says what a create does when its name is taken.
type Duplicates int

const (
	Allow     Duplicates = iota // Makes a second object, so that doubling shows.
	Refuse                      // Answers 409.
	Overwrite                   // Silently takes over the first, which keeps its id.
)

// Options set how a backend behaves. The funcs may be called concurrently.
type Options struct {
	Duplicates Duplicates
	// Latency delays every request.
	Latency time.Duration
	// ValidToken, if set, decides which requests get a 401.
	ValidToken func(token string) bool
	// Owner, if set, gives the owner that a create or update stores.
	Owner func(sent Object) string
}

// An Effect is what a request did.
type Effect string

const (
	None        Effect = "" // It was refused, or has not been committed yet.
	Read        Effect = "read"
	Created     Effect = "created"
	Overwritten Effect = "overwritten"
	Updated     Effect = "updated"
	Confirmed   Effect = "confirmed"
	Deleted     Effect = "deleted"
)

// A Request is one entry of the ledger.
type Request struct {
	Method string
	Path   string
	Token  string
	Name   string // Of the object that it concerns.
	Effect Effect
}

// A Backend is a running server. Its methods are safe for concurrent use.
type Backend struct {
	URL string

	options Options
	server  *httptest.Server
	closing chan struct{}
	once    sync.Once

	mu      sync.Mutex
	objects map[string]entry    // By id.
	ids     map[string][]string // Of the objects, by name.
	lastID  int
	ledger  []Request
	faults  map[string][]*Injection // By the name that they match, which may be empty.
	clock   int                     // Counts the objects and the faults that were added, to keep their order.
}

// An entry is an object, and when it was first stored.
type entry struct {
	Object
	added int
}

// New starts a backend on loopback, which lasts until the test ends.
func New(t testing.TB, options Options) *Backend {
	b := &Backend{
		options: options, closing: make(chan struct{}),
		objects: map[string]entry{}, ids: map[string][]string{}, faults: map[string][]*Injection{},
	}
	b.server = httptest.NewServer(b.routes())
	b.URL = b.server.URL
	t.Cleanup(b.Close)
	return b
}

// Close lets stalled requests go, and refuses connections from then on.
func (b *Backend) Close() {
	b.once.Do(func() { close(b.closing) })
	b.server.Close()
}

// Objects returns what is stored, oldest first.
func (b *Backend) Objects() []Object {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.all()
}

// Named is Objects for those with one name. Its cost does not grow with the rest.
func (b *Backend) Named(name string) []Object {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.named(name)
}

// Ledger returns every request so far, in the order of arrival.
func (b *Backend) Ledger() []Request {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.ledger)
}

// Put stores o under its ID, or under a new one if it has none, and returns it.
// Like Delete, it passes by the options, the faults and the ledger.
func (b *Backend) Put(o Object) Object {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.put(o)
}

// Delete removes the object with that id, if there is one.
func (b *Backend) Delete(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.delete(id)
}

func (b *Backend) put(o Object) Object {
	if o.ID == "" {
		b.lastID++
		o.ID = "obj-" + strconv.Itoa(b.lastID)
	}
	stored, ok := b.objects[o.ID]
	if !ok {
		b.clock++
		stored.added = b.clock
	}
	b.delete(o.ID)
	b.objects[o.ID] = entry{o.clone(), stored.added}
	b.ids[o.Name] = append(b.ids[o.Name], o.ID)
	return o
}

func (b *Backend) delete(id string) {
	if stored, ok := b.objects[id]; ok {
		b.ids[stored.Name] = slices.DeleteFunc(b.ids[stored.Name], func(other string) bool { return other == id })
		delete(b.objects, id)
	}
}

func (b *Backend) all() []Object {
	return b.appendOldestFirst(nil, slices.Collect(maps.Keys(b.objects)))
}

// named is never nil, so that its JSON is a list.
func (b *Backend) named(name string) []Object {
	return b.appendOldestFirst([]Object{}, b.ids[name])
}

// appendOldestFirst sorts ids in place.
func (b *Backend) appendOldestFirst(objects []Object, ids []string) []Object {
	slices.SortFunc(ids, func(x, y string) int { return cmp.Compare(b.objects[x].added, b.objects[y].added) })
	for _, id := range ids {
		objects = append(objects, b.objects[id].clone())
	}
	return objects
}
