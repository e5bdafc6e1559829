package store

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/store/internal/seal"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// withBoth runs a test with the options for a new store in each database.
func withBoth(t *testing.T, test func(*testing.T, Options)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, newOptions(t, "")) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, newOptions(t, testenv.Postgres(t))) })
}

// onBoth runs a test on a new store in each database.
func onBoth(t *testing.T, test func(fixture)) {
	withBoth(t, func(t *testing.T, opts Options) { test(open(t, opts)) })
}

func newOptions(t *testing.T, url string) Options {
	return Options{URL: url, Dir: t.TempDir(), Key: newKeyFile(t), Lease: time.Minute}
}

func newKeyFile(t *testing.T) KeyFile {
	path := filepath.Join(t.TempDir(), "state.key")
	must(t, os.WriteFile(path, []byte(base64.StdEncoding.EncodeToString(seal.NewKey()[:])), 0o600))
	return KeyFile(path)
}

// fixture is an open store, with shorthands that fail its test.
type fixture struct {
	*testing.T
	s *Store
}

func open(t *testing.T, opts Options) fixture {
	t.Helper()
	s, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() }) // a test may have closed it
	return fixture{t, s}
}

func newRecord(name string, edits ...func(*Record)) *Record {
	now := time.Now().UTC()
	return edited(&Record{
		UID: NewID(""), Key: Key{"acme", "thing", name}, Status: Ready, Payload: []byte("payload of\n" + name),
		Details: Details{Revision: 1, CreatedAt: now, UpdatedAt: now},
	}, edits...)
}

func edited(r *Record, edits ...func(*Record)) *Record {
	next := *r
	for _, edit := range edits {
		edit(&next)
	}
	return &next
}

func payload(text string) func(*Record)     { return func(r *Record) { r.Payload = []byte(text) } }
func claims(names ...string) func(*Record)  { return func(r *Record) { r.Claims = names } }
func edges(targets ...string) func(*Record) { return func(r *Record) { r.Edges = targets } }
func lockedBy(id string) func(*Record)      { return func(r *Record) { r.Lock = id } }
func in(namespace, typeName string) func(*Record) {
	return func(r *Record) { r.Namespace, r.Type = namespace, typeName }
}

func at(parent *Record, address string) func(*Record) {
	return func(r *Record) { r.Parent, r.Address = parent.UID, address }
}

func labels(pairs ...string) func(*Record) {
	return func(r *Record) {
		r.Labels = map[string]string{}
		for pair := range slices.Chunk(pairs, 2) {
			r.Labels[pair[0]] = pair[1]
		}
	}
}

func newOperation(name string) *Operation {
	return &Operation{
		ID: NewID(OperationPrefix), Kind: "create", Target: Key{"acme", "thing", name}, Caller: "billing", RequestID: "req-" + name,
		Status: Running, Replica: "replica_a", Total: 1, CreatedAt: time.Now().UTC().Truncate(time.Microsecond),
	}
}

func ended(o *Operation, status Progress, outcome string) *Operation {
	end := *o
	end.Status, end.FinishedAt, end.Outcome = status, time.Now().UTC().Truncate(time.Microsecond), []byte(outcome)
	return &end
}

func (f fixture) commit(t Transition) { f.Helper(); must(f.T, f.s.Commit(f.Context(), t)) }

func (f fixture) try(changes ...Change) error {
	return f.s.Commit(f.Context(), Transition{Changes: changes})
}

func (f fixture) create(name string, edits ...func(*Record)) *Record {
	f.Helper()
	r := newRecord(name, edits...)
	must(f.T, f.try(Change{After: r}))
	return r
}

func (f fixture) update(r *Record, edits ...func(*Record)) *Record {
	f.Helper()
	next := edited(r, edits...)
	must(f.T, f.try(Change{Before: r, After: next}))
	return next
}

func (f fixture) begin(o *Operation) *Operation {
	f.Helper()
	f.commit(Transition{Operation: o, Opens: true})
	return o
}

func (f fixture) exec(query string, args ...any) {
	f.Helper()
	_, err := f.s.db.pool.ExecContext(f.Context(), query, args...)
	must(f.T, err)
}

// dump returns every row of the tables, or of all that hold data, as text.
func (f fixture) dump(tables ...string) []string {
	f.Helper()
	if tables == nil {
		tables = []string{"records", "labels", "edges", "claims", "operations", "steps", "idempotency", "keys", "record_revisions", "record_events"}
	}
	var lines []string
	for _, table := range tables {
		for _, row := range f.rows(`SELECT * FROM ` + table) {
			lines = append(lines, table+" "+row)
		}
	}
	slices.Sort(lines)
	return lines
}

func (f fixture) rows(query string, args ...any) (lines []string) {
	f.Helper()
	rows, err := f.s.db.pool.QueryContext(f.Context(), query, args...)
	must(f.T, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(f.T, err)
	for rows.Next() {
		values := make([][]byte, len(columns))
		into := make([]any, len(columns))
		for i := range into {
			into[i] = &values[i]
		}
		must(f.T, rows.Scan(into...))
		lines = append(lines, fmt.Sprintf("%q", values))
	}
	must(f.T, rows.Err())
	return lines
}

// yields returns a check of a call's result.
func yields[T any](f fixture, want T) func(T, error) {
	return func(got T, err error) {
		f.Helper()
		must(f.T, err)
		equal(f.T, want, got)
	}
}

// fails returns a check of a call's error.
func (f fixture) fails(want error) func(any, error) {
	return func(_ any, err error) { f.Helper(); is(f.T, err, want) }
}

// named returns a check of the names of the records that a call gave.
func (f fixture) named(want ...string) func([]*Record, error) {
	return func(records []*Record, err error) {
		f.Helper()
		var got []string
		for _, r := range records {
			got = append(got, r.Name)
		}
		yields(f, want)(got, err)
	}
}

// race runs n calls at once, and returns their errors.
func race(n int, call func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { <-start; errs[i] = call(i) })
	}
	close(start)
	calls.Wait()
	return errs
}

// winner requires that exactly one call succeeded, and that the others were refused as expected.
func winner(t *testing.T, errs []error, refused func(error) bool) int {
	t.Helper()
	won := slices.Index(errs, nil)
	for i, err := range errs {
		if won < 0 || i != won && !refused(err) {
			t.Fatalf("want one winner, got %v", errs)
		}
	}
	return won
}

func with(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func says(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got the error %v, want one that says %q", err, text)
		}
	}
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// eventually polls until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
