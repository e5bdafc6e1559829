package store

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestOpeningANewStoreTogether(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		if opts.URL == "" {
			opts.Key = nil // so that they also race to make the key file
		}
		must(t, errors.Join(race(6, func(i int) error {
			s, err := Open(t.Context(), opts)
			if err != nil {
				return err
			}
			return errors.Join(fixture{t, s}.try(Change{After: newRecord(strconv.Itoa(i))}), s.Close())
		})...))
		f := open(t, opts)
		f.named("0", "1", "2", "3", "4", "5")(f.s.List(t.Context(), Filter{Namespace: "acme", Limit: 10}))
	})
}

func TestAStoreOfANewerReleaseIsRefused(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		open(t, opts).exec(`INSERT INTO migrations (version_id, is_applied) VALUES (9999, TRUE)`)
		says(t, openError(t, opts), "format 9999", "run a newer one")
		opts.MustExist = true
		says(t, openError(t, opts), "format 9999", "run a newer one")
	})
}

func TestMustExistNeitherMakesNorMigrates(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		looking := opts
		looking.MustExist = true
		for range 2 {
			if opts.URL == "" {
				says(t, openError(t, looking), "there is no store in "+opts.Dir)
			} else {
				says(t, openError(t, looking), "no gateway has used this store", `"migrations" does not exist`)
			}
		}
		f := open(t, opts)
		must(t, openError(t, looking))

		f.exec(`DELETE FROM migrations WHERE version_id > 0`)
		says(t, openError(t, looking), "format 0", "only `serve` migrates")
	})
}

func TestBadPostgresOptions(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"postgres://user:hunter2@127.0.0.1:port/db":             "not a valid PostgreSQL URL",
		"postgres://user:hunter2@127.0.0.1/db?pool_max_conns=1": "at least 2",
	} {
		err := openError(t, newOptions(t, url))
		says(t, err, want)
		equal(t, false, strings.Contains(err.Error(), "hunter2"))
	}
	says(t, openError(t, Options{URL: "postgres://127.0.0.1/db", Dir: t.TempDir()}), "needs a key")
}

func TestATimeBefore1970IsBeforeEveryID(t *testing.T) {
	if bound, id := firstID("", time.Now().AddDate(-100, 0, 0)), NewID(""); bound >= id {
		t.Errorf("a retention of a century would drop %s, which is before %s", id, bound)
	}
}
