package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// releasesDir has a fixture for each release and kind of store, at RELEASE/sqlite and RELEASE/postgres.
// A fixture is a site as the release left it when it was killed, and is never edited:
//
//	tofugate.yaml, blueprints/, state.key  the config and the files that it names
//	store.sql                              a dump of the store
//	spool/                                 the data directory's spool
//	transcript.json                        a transcript
const releasesDir = "testdata/releases"

// fixtureToken is the bearer token of the one caller in a fixture's config.
const fixtureToken = "the-token-of-a-fixture"

// fixtureRetention is the variable that sets store.retention. It reaches back to the year 2020 on
// whichever day the test runs, so a fixture's operations, keys and plans do not expire. That holds
// for a century, which is the longest duration that a config takes.
func fixtureRetention() string {
	since := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	return fmt.Sprintf("RETENTION=%.0fh", time.Since(since).Hours())
}

// transcript is what a release was asked, what it answered, and what it left in the backend.
type transcript struct {
	Reads      []exchange        `json:"reads"`      // in the order in which to repeat them
	Writes     []exchange        `json:"writes"`     // each has used its idempotency key up
	Unfinished []unfinishedWrite `json:"unfinished"` // their keys do not replay an answer yet
	Plans      []string          `json:"plans"`      // the paths of saved plans that are still to be applied
	Objects    []backend.Object  `json:"objects"`
	LastID     string            `json:"last_id"` // the last that the backend gave out
}

type recordedRequest struct {
	Method  string   `json:"method"`
	Path    string   `json:"path"`
	Headers []string `json:"headers,omitempty"`
	Body    string   `json:"body,omitempty"`
}

func (r recordedRequest) send(c *client) *reply {
	c.t.Helper()
	return c.with(r.Headers...).do(r.Method, r.Path, r.Body)
}

// exchange is a request and the release's answer.
type exchange struct {
	Request  recordedRequest `json:"request"`
	Status   int             `json:"status"`
	ETag     string          `json:"etag,omitempty"`
	Location string          `json:"location,omitempty"`
	Answer   json.RawMessage `json:"answer,omitempty"`
}

func exchangeOf(request recordedRequest, r *reply) exchange {
	return exchange{
		Request: request, Status: r.status, Answer: json.RawMessage(r.body),
		ETag: r.header.Get("ETag"), Location: r.header.Get("Location"),
	}
}

// unfinishedWrite is a keyed write that was cut off, or that failed in a way that leaves it to a retry.
type unfinishedWrite struct {
	Request   recordedRequest `json:"request"`
	Operation string          `json:"operation"` // its path
	Ends      string          `json:"ends"`      // the operation's status, once it is settled
	Retry     int             `json:"retry"`     // the status of the answer to a retry
}

// text is JSON with a line for each item of a list, which keeps a fixture small and its diff readable.
func (tr transcript) text(t testing.TB) string {
	var fields map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(quote(tr)), &fields))
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		var items []json.RawMessage
		if json.Unmarshal(fields[name], &items) == nil {
			var lines []string
			for _, item := range items {
				lines = append(lines, string(item))
			}
			value = "[\n" + strings.Join(lines, ",\n") + "\n]"
		}
		entries = append(entries, quote(name)+": "+value)
	}
	return "{\n" + strings.Join(entries, ",\n") + "\n}\n"
}

// newBackend starts a backend that holds what the release left in its own.
func (tr transcript) newBackend(t testing.TB) *backend.Backend {
	b := backend.New(t, backend.Options{})
	// The release's ids are used up first, so that no new object gets one that a record remembers.
	for id := ""; id != tr.LastID; {
		id = b.Put(backend.Object{}).ID
		b.Delete(id)
	}
	for _, object := range tr.Objects {
		b.Put(object)
	}
	return b
}

func openSiteSQLite(t testing.TB, s *site) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.dir, ".tofugate", "tofugate.db"))
	must(t, err)
	return db
}

// dumpSQLite returns SQL that makes the site's store again. It knows none of the tables by name.
func dumpSQLite(t testing.TB, s *site) string {
	t.Helper()
	db := openSiteSQLite(t, s)
	defer db.Close()
	const ours = ` FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'`
	statements := queryTexts(t, db, `SELECT sql`+ours)
	for _, table := range queryTexts(t, db, `SELECT name`+ours+` AND type = 'table'`) {
		columns := queryTexts(t, db, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?)`, table)
		for _, row := range queryTexts(t, db, `SELECT concat_ws(', ', `+strings.Join(columns, ", ")+`) FROM `+table) {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, row))
		}
	}
	return "BEGIN;\n" + strings.Join(statements, ";\n") + ";\nCOMMIT;\n"
}

// queryTexts returns the one column of a query's rows.
func queryTexts(t testing.TB, db *sql.DB, query string, args ...any) (texts []string) {
	t.Helper()
	rows, err := db.Query(query, args...)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		must(t, rows.Scan(&text))
		texts = append(texts, text)
	}
	must(t, rows.Err())
	return texts
}

func restoreSQLite(t testing.TB, s *site, dump string) {
	t.Helper()
	db := openSiteSQLite(t, s)
	_, err := db.Exec(dump)
	must(t, err)
	must(t, db.Close())
}

// dumpPostgres returns pg_dump's SQL, less its comments, its commands for psql, and the settings
// that an older server may not know.
func dumpPostgres(t testing.TB, url string) string {
	t.Helper()
	dump, err := exec.Command(testenv.Tool(t, "pg_dump"), "--inserts", "--no-owner", "--no-privileges", url).Output()
	must(t, err)
	return regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|)\n`).ReplaceAllString(string(dump), "")
}

// restorePostgres returns the URL of a new database that holds a dump.
func restorePostgres(t testing.TB, dump string) string {
	t.Helper()
	url := testenv.Postgres(t)
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), dump)
	must(t, err)
	// The release's lease has lapsed, even if this machine's clock is behind the one that it saw.
	_, err = conn.Exec(t.Context(), `UPDATE public.replicas SET expires_at = 0`)
	must(t, err)
	return url
}

func readText(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}
