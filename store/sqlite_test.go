package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSQLiteServesOneGateway(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "")
	first, second := open(t, opts).join(), open(t, opts)
	_, err := second.s.Join(t.Context(), quiet)
	says(t, err, "another tofugate is serving from "+opts.Dir)
	must(t, first.Leave(t.Context()))
	second.join()
}

func TestSQLiteTakesAnyPathAndSyncs(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, "")
	opts.Dir = filepath.Join(opts.Dir, "a b?c#d%20é")
	f := open(t, opts)
	_, err := os.Stat(filepath.Join(opts.Dir, sqliteFile))
	must(t, err)
	equal(t, []string{`["wal" "2"]`}, f.rows(`SELECT * FROM pragma_journal_mode, pragma_synchronous`))
}

func TestAGroupCommitOutlivesARefusedMember(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, ""))
	w := f.s.db.writer.(*sqliteWriter)
	members := []func() error{
		func() error { return f.try(Change{After: newRecord("a")}) },
		func() error {
			return f.try(Change{After: newRecord("refused", claims("c"))}, Change{After: newRecord("a")})
		},
		func() error {
			return f.s.db.write(f.Context(), "test", statement{query: `DELETE FROM records`}, statement{query: `INSERT INTO keys VALUES (1, 'x')`})
		},
		func() error { return f.try(Change{After: newRecord("b", claims("c"))}) },
	}
	for i, err := range inOneGroup(t, w, members...) {
		is(t, err, []error{nil, ErrStale, ErrRejected, nil}[i])
	}
	f.named("a", "b")(f.s.Scan(t.Context(), "", 10))
}

func TestAFullDiskIsAnOutageForTheWholeGroup(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, ""))
	w := f.s.db.writer.(*sqliteWriter)
	_, err := w.conn.ExecContext(t.Context(), "PRAGMA max_page_count = 1")
	must(t, err)
	small := func() error { return f.try(Change{After: newRecord("small")}) }
	large := func() error { return f.try(Change{After: newRecord("large", payload(strings.Repeat("x", 1<<20)))}) }
	for _, err := range inOneGroup(t, w, small, large) {
		is(t, err, ErrUnavailable)
	}
}

// inOneGroup has some writes share a flush, and returns their errors.
func inOneGroup(t *testing.T, w *sqliteWriter, members ...func() error) (errs []error) {
	var results []chan error
	w.queue.Between(func() { // as if a flush were under way
		for i, member := range members {
			result := make(chan error, 1)
			results = append(results, result)
			go func() { result <- member() }()
			eventually(t, "the transaction waits", func() bool { return w.queue.Waiting() == i+1 })
		}
	})
	for _, result := range results {
		errs = append(errs, <-result)
	}
	return errs
}

func TestABackupIsPrivateAndReplacesNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.create("a", labels("k", "v"), claims("c"))
		opts := f.s.opts
		opts.Dir = f.TempDir()
		file := filepath.Join(opts.Dir, sqliteFile)
		err := f.s.Backup(f.Context(), file)
		if opts.URL != "" {
			says(f.T, err, "pg_dump")
			return
		}
		must(f.T, err)
		then := f.dump()
		f.create("b")
		is(f.T, f.s.Backup(f.Context(), file), fs.ErrExist)
		private(f.T, file)
		equal(f.T, then, open(f.T, opts).dump())
	})
}

func private(t *testing.T, file string) {
	t.Helper()
	info, err := os.Stat(file)
	must(t, err)
	equal(t, fs.FileMode(0o600), info.Mode().Perm())
}
