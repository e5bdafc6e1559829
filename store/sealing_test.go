package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/store/internal/seal"
)

func TestNothingSecretIsInClear(t *testing.T) {
	onBoth(t, func(f fixture) {
		const marker = "MARKER"
		r := newRecord("visible", payload(marker), labels(marker, marker), claims(marker), func(r *Record) { r.ObjectID = marker })
		f.commit(Transition{
			Operation: ended(newOperation("a"), Succeeded, marker), Opens: true, Idempotency: &Idempotency{Key: marker, Fingerprint: marker},
			Steps: []Step{{Number: 1, Payload: []byte(marker)}}, Changes: []Change{{After: r}}, Revisions: []Revision{revisionOf(r)},
		})
		must(f.T, f.s.Spool("name", []byte(marker)))

		all := strings.Join(f.dump(), "\n")
		must(f.T, filepath.WalkDir(f.s.opts.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			all += string(data)
			return err
		}))
		equal(f.T, true, strings.Contains(all, "visible"))
		equal(f.T, false, strings.Contains(all, marker))
		equal(f.T, false, strings.Contains(all, string(f.s.key[:])))
	})
}

func TestASealedValueOpensOnlyInItsRow(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, s := f.Context(), f.s
		source := f.create("source")
		for _, change := range []string{
			`sealed = (SELECT sealed FROM records WHERE name = 'source')`, `sealed = substr(sealed, 1, length(sealed) - 1)`,
			`namespace = 'zeta'`, `type = 'other'`,
		} {
			r := f.create(NewID(""))
			f.exec(`UPDATE records SET `+change+` WHERE uid = $1`, r.UID)
			f.fails(seal.ErrBroken)(s.ByUID(ctx, r.UID))
		}
		yields(f, source)(s.ByUID(ctx, source.UID))

		journal := func() string {
			op := ended(newOperation("a"), Succeeded, "outcome")
			f.commit(Transition{Operation: op, Opens: true, Steps: []Step{{Number: 1, Payload: []byte("intent")}}})
			return op.ID
		}
		a, b, c := journal(), journal(), journal()
		f.exec(`UPDATE operations SET sealed = (SELECT sealed FROM operations WHERE id = $1) WHERE id = $2`, a, b)
		f.exec(`UPDATE steps SET sealed = (SELECT sealed FROM steps WHERE operation = $1) WHERE operation = $2`, a, b)
		f.exec(`UPDATE operations SET namespace = 'zeta' WHERE id = $1`, c)
		f.exec(`UPDATE steps SET number = 2 WHERE operation = $1`, c)
		for _, id := range []string{b, c} {
			f.fails(seal.ErrBroken)(s.Operation(ctx, id))
			f.fails(seal.ErrBroken)(s.Steps(ctx, id))
		}
	})
}

func TestTheSpoolOutlivesTheDatabaseAndTheProcess(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		f := open(t, opts)
		yields(f, map[string][]byte{})(f.s.Spooled())
		must(t, f.s.Close())
		is(t, f.s.Ping(t.Context()), ErrUnavailable)
		is(t, f.try(Change{After: newRecord("a")}), ErrUnavailable)
		for _, name := range []string{"kept", "dropped", "moved", "emptied"} {
			must(t, f.s.Spool(name, []byte(name)))
		}
		is(t, f.s.Spool("kept", []byte("again")), fs.ErrExist)

		f = open(t, opts)
		file := func(name string) string { return filepath.Join(f.s.spoolDir(), name+spoolSuffix) }
		private(t, file("kept"))
		must(t, f.s.Unspool("dropped"))
		must(t, f.s.Unspool("dropped"))
		must(t, os.Rename(file("moved"), file("elsewhere")))
		must(t, os.Truncate(file("emptied"), 0))
		must(t, os.WriteFile(filepath.Join(f.s.spoolDir(), ".new-1"), []byte("half written"), 0o600))
		outcomes, err := f.s.Spooled()
		equal(t, map[string][]byte{"kept": []byte("kept")}, outcomes)
		says(t, err, "elsewhere", "emptied")
	})
}
