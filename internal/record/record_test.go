package record

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

func TestKind(t *testing.T) {
	for _, c := range []struct {
		storedType, parent string
		want               Kind
	}{
		{"test_object", "", Object},
		{"test_object", "uid", Member},
		{"$stack", "", Stack},
		{"$blueprint.pair", "", Instance},
	} {
		r := &Record{Row: Row{Key: store.Key{Type: c.storedType}, Parent: c.parent}}
		if got := r.Kind(); got != c.want {
			t.Errorf("%+v is of the kind %d", c, got)
		}
	}
}

func TestTheFirstFormatKeepsItsNames(t *testing.T) {
	for _, payload := range []string{
		`{"format":1,"spec":{},"state":{},"defaults":null,"import_id":"i","adopted_as":"a","turn":"k","tainted":true,` +
			`"write_only":true,"loses_data":true,"attempt":{"operation":"op_1","planned":"AQ==","import_id":"i"}}`,
		`{"format":1,"spec":{},"state":{},"defaults":null,"notes":{"data":true,"prevent_destroy":true,"adopted":true}}`,
		`{"format":1,"spec":{},"state":{},"defaults":null,"notes":{"document":{"tree":{"version":1}},"summary":{"create":1,"update":2,` +
			`"replace":3,"delete":4,"release":5,"move":6,"import":7,"skipped":8},"types":["a"],"origin":"o"}}`,
	} {
		r, err := Open(&Row{Payload: []byte(payload)})
		if err != nil {
			t.Fatal(err)
		}
		if got := string(r.Encode().Payload); got != payload || r.Writable() != nil {
			t.Errorf("want\n%s\nnot\n%s", payload, got)
		}
	}
}

func TestANewerFormatIsReadButNeverRewritten(t *testing.T) {
	const payload = `{"format":2,"as":"thing","novelty":true}`
	r, err := Open(&Row{Payload: []byte(payload)})
	if err != nil || r.As != "thing" {
		t.Fatalf("opening gives %+v and %v", r, err)
	}
	if err := r.Writable(); !problem.Is(err, problem.NotServed) || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("want not_served, not %v", err)
	}
	if got := string(r.MovedTo("elsewhere").Encode().Payload); got != payload {
		t.Errorf("the payload became %s", got)
	}
}

func TestMoves(t *testing.T) {
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	start := func() *Record {
		r := New("uid", store.Key{Namespace: "acme", Type: "test_object", Name: "a"}, now.Add(-time.Hour))
		r.Revision, r.ObjectID, r.Lock, r.Deposed = 3, "obj-1", "op_0", true
		r.Claims, r.Edges = []string{"b"}, []string{"y"}
		r.Raw, r.Applied, r.Tainted = &RawState{Build: "old"}, &RawState{Build: "older"}, true
		r.ImportedAs, r.ClaimedID, r.Attempt = "i", "i", &Attempt{Operation: "op_0"}
		r.State, r.Notes.Document = catalog.Stored{Tree: doc.Text("state")}, catalog.Stored{Tree: doc.Text("document")}
		return r
	}
	empty := func(r *Record) {
		r.ObjectID, r.State, r.Raw, r.Applied, r.Tainted, r.ImportedAs, r.ClaimedID = "", catalog.Stored{}, nil, nil, false, "", ""
	}
	other := &Record{Row: Row{Details: store.Details{Claims: []string{"b", "a"}, Edges: []string{"z"}}}}
	from := start()
	for name, c := range map[string]struct {
		got  *Record
		edit func(*Record)
	}{
		"locked":  {from.Locked("op_1", store.Deleting), func(r *Record) { r.Lock, r.Status = "op_1", store.Deleting }},
		"written": {from.Written("op_1", now), func(r *Record) { r.Lock, r.Operation, r.UpdatedAt = "", "op_1", now }},
		"seen, and still tainted": {from.Seen("obj-2", catalog.Stored{}, &RawState{Build: "new"}, now), func(r *Record) {
			r.ObjectID, r.State, r.Raw, r.ObservedAt, r.Attempt, r.Status = "obj-2", catalog.Stored{}, &RawState{Build: "new"}, now, nil, store.Failed
			r.Applied = nil
		}},
		"gone":    {from.Gone(now), func(r *Record) { r.Status, r.ObservedAt = store.Missing, now }},
		"emptied": {from.Emptied(store.Missing), func(r *Record) { empty(r); r.Status = store.Missing }},
		"lost": {from.Lost(Attempt{Operation: "op_1"}), func(r *Record) {
			empty(r)
			r.Status, r.Revision, r.Operation, r.Attempt = store.Unknown, 2, "op_1", &Attempt{Operation: "op_1"}
		}},
		"holding":   {from.Holding(other), func(r *Record) { r.Claims, r.Edges = []string{"a", "b"}, []string{"y", "z"} }},
		"moved":     {from.MovedTo("there"), func(r *Record) { r.Address, r.Deposed = "there", false }},
		"set aside": {from.MovedTo("").SetAside(), func(*Record) {}},
		"released":  {from.Released(), func(r *Record) { r.Status, r.Deposed = store.Dormant, false }},
		"brief":     {from.Brief(), func(r *Record) { r.Notes.Document = catalog.Stored{} }},
	} {
		want := start()
		c.edit(want)
		if diff := cmp.Diff(want, c.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if diff := cmp.Diff(start(), from); diff != "" {
		t.Errorf("a move changed the record that it started from:\n%s", diff)
	}
}
