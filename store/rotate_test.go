package store

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/store/internal/seal"
)

// fill puts something in every table and in the spool, and returns a check that all of it is there.
func (f fixture) fill(records int) (check func(fixture)) {
	ctx, key := f.Context(), Idempotency{Key: "key", Fingerprint: "request"}
	target := f.create("target")
	r := newRecord("a", labels("team", "sre"), claims("claim"), edges(target.UID), func(r *Record) { r.ObjectID = "id" })
	write := Transition{Operation: ended(newOperation("a"), Succeeded, "outcome"), Opens: true, Idempotency: &key, Changes: []Change{{After: r}}}
	write.Revisions = []Revision{revisionOf(r)}
	for i := range records {
		write.Changes = append(write.Changes, Change{After: newRecord(strconv.Itoa(i), at(r, strconv.Itoa(i)), labels("team", "sre"))})
		write.Steps = append(write.Steps, Step{Number: i + 1, Payload: []byte("intent")})
	}
	f.commit(write)
	running, plan, replica := f.begin(newOperation("b")), NewID(PlanPrefix), f.join()
	must(f.T, f.s.SavePlan(ctx, r.Key, plan, []byte("plan")))
	must(f.T, replica.BeginPass(ctx, "fleet", true))
	must(f.T, replica.EndPass(ctx, "fleet", []byte("status"), time.Hour))
	must(f.T, replica.BeginPass(ctx, "new fleet", true))
	must(f.T, replica.Leave(ctx))
	must(f.T, f.s.Spool("name", []byte("spooled")))
	all, err := f.s.Scan(ctx, "", records+2)
	must(f.T, err)

	return func(f fixture) {
		s := f.s
		yields(f, all)(s.Scan(ctx, "", records+2))
		f.named("a")(s.List(ctx, Filter{Namespace: "acme", Labels: r.Labels, Limit: 10}))
		f.named("a")(s.Holders(ctx, r.Type, "id"))
		f.named("a")(s.Referrers(ctx, target.UID))
		yields(f, r)(s.Claimant(ctx, "claim"))
		yields(f, write.Revisions)(s.Revisions(ctx, r.UID, 1, 1))
		yields(f, running)(s.Operation(ctx, running.ID))
		yields(f, write.Steps)(s.Steps(ctx, write.Operation.ID))
		yields(f, []byte("plan"))(s.Plan(ctx, r.Key, plan))
		yields(f, []byte("status"))(s.FleetState(ctx, "fleet"))
		yields(f, map[string][]byte{"name": []byte("spooled")})(s.Spooled())
		keyed, same, err := s.Keyed(ctx, key)
		yields(f, write.Operation)(keyed, err)
		equal(f.T, true, same)
		is(f.T, s.Commit(ctx, Transition{Operation: newOperation("a"), Opens: true, Idempotency: &key}), ErrKeyTaken)
	}
}

// secrets returns every sealed or hashed value. It asks the database for the columns, so that none is missed.
func (f fixture) secrets() (values []string) {
	columns := `SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' AND data_type = 'bytea'`
	if f.s.db.file != "" {
		columns = `SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE c.type = 'BLOB'`
	}
	for _, row := range f.rows(columns) {
		var table, column string
		_, err := fmt.Sscanf(row, "[%q %q]", &table, &column)
		must(f.T, err)
		found := f.rows(fmt.Sprintf(`SELECT %s FROM %s WHERE length(%[1]s) > 0`, column, table))
		if len(found) == 0 {
			f.Fatalf("fill leaves %s.%s empty", table, column)
		}
		values = append(values, found...)
	}
	slices.Sort(values)
	return values
}

func TestRotatingTheDataKey(t *testing.T) {
	test := func(t *testing.T, opts Options) {
		f := open(t, opts)
		check := f.fill(rotationPage + 1)
		for range 2 {
			before := f.secrets()
			opts.Key, opts.OldKeys = newKeyFile(t), []KeyWrapper{opts.Key}
			must(t, open(t, opts).s.RotateDataKey(t.Context()))

			opts.OldKeys = nil
			old := f.s.key
			f = open(t, opts)
			check(f)
			after := f.secrets()
			equal(t, len(before), len(after))
			equal(t, false, slices.ContainsFunc(after, func(value string) bool { return slices.Contains(before, value) }))
			f.s.key = old
			f.fails(seal.ErrBroken)(f.s.FleetState(t.Context(), "fleet"))
			f.s.key = f.s.keys.current()
		}
		must(t, f.s.Rekey(t.Context()))
		check(open(t, opts))
		// What the first release reads: a row, so that it makes no key, and nothing that opens.
		equal(t, []string{`["0"]`}, f.rows(`SELECT length(wrapped) FROM keys WHERE id = 1`))
	}
	withBoth(t, test)
	t.Run("pgbouncer", func(t *testing.T) { t.Parallel(); test(t, newOptions(t, testenv.PgBouncer(t, testenv.Postgres(t), 2))) })
}

func TestARotationThatFailsChangesNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		check := f.fill(1)
		f.exec(`INSERT INTO fleets (name, replica, due_at, sealed) VALUES ('zz', '', 0, $1)`, []byte("the last row of all"))
		before := f.secrets()
		says(f.T, f.s.RotateDataKey(f.Context()), "the data key is unchanged", "opening fleet zz")
		equal(f.T, before, f.secrets())
		check(f)
	})
}

func TestARotationRefusesWhileAReplicaRuns(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		f := open(t, opts)
		replica := f.join()
		want := replica.ID
		if opts.URL == "" {
			want = "a gateway is serving from " + opts.Dir
		}
		says(t, open(t, opts).s.RotateDataKey(t.Context()), want)
		f.create("a")
		must(t, replica.Leave(t.Context()))
		must(t, open(t, opts).s.RotateDataKey(t.Context()))
	})
}

func TestAProcessWithTheOldDataKeyCanOnlySpool(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		stale, ctx := open(t, opts), t.Context()
		r := stale.create("a", claims("c"))
		var cutOff *Replica
		if opts.URL != "" {
			cutOff = stale.join()
			open(t, opts).lapse(cutOff)
		}
		must(t, open(t, opts).s.RotateDataKey(ctx))

		if cutOff != nil {
			is(t, cutOff.renew(ctx), errRotated)
		}
		is(t, stale.try(Change{After: newRecord("b", claims("c"))}), errRotated)
		stale.fails(errRotated)(stale.s.Claimant(ctx, "c"))
		stale.fails(errRotated)(stale.s.Join(ctx, quiet))
		is(t, stale.s.Rekey(ctx), errRotated)
		is(t, stale.s.RotateDataKey(ctx), errRotated)
		must(t, stale.s.Spool("name", []byte("late")))

		f := open(t, opts)
		yields(f, []*Record{r})(f.s.Scan(ctx, "", 10))
		yields(f, map[string][]byte{"name": []byte("late")})(f.s.Spooled())
	})
}

// lapse ends a replica's lease, as being cut off for that long does.
func (f fixture) lapse(r *Replica) {
	r.stop()
	<-r.done
	r.mu.Lock()
	defer r.mu.Unlock()
	r.until = time.Time{}
	f.exec(`UPDATE replicas SET expires_at = 0 WHERE id = $1`, r.ID)
}

func TestACallThatOutlastsItsLeaseMeetsTheRotation(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	stale, other, ctx := open(t, opts), open(t, opts), t.Context()
	stale.create("a", claims("c"))
	replica, pool := stale.join(), stale.s.db.pool
	pool.SetMaxOpenConns(1)
	only, err := pool.Conn(ctx)
	must(t, err)
	answers := make(chan error, 2)
	go func() { answers <- stale.try(Change{After: newRecord("b")}) }()
	go func() { _, err := stale.s.Claimant(ctx, "c"); answers <- err }()
	eventually(t, "both calls are under way", func() bool { return pool.Stats().WaitCount == 2 })

	other.lapse(replica)
	must(t, other.s.RotateDataKey(ctx))
	must(t, only.Close())
	is(t, <-answers, errRotated)
	is(t, <-answers, errRotated)
}

func TestARotationWaitsForACommitThatIsOnItsWay(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	f, rotating, r := open(t, opts), open(t, opts), newRecord("a")
	late, err := f.s.db.pool.BeginTx(t.Context(), nil)
	must(t, err)
	insert, err := f.s.rowStatement(Change{After: r})
	must(t, err)
	_, err = late.Exec(insert.query, insert.args...)
	must(t, err)

	rotated := make(chan error, 1)
	go func() { rotated <- rotating.s.RotateDataKey(t.Context()) }()
	eventually(t, "the rotation waits or ends", func() bool { return len(rotated) > 0 || f.waitingForLocks() > 0 })
	must(t, late.Commit())
	must(t, <-rotated)
	yields(f, r)(open(t, opts).s.Get(t.Context(), r.Key))
}

func (f fixture) waitingForLocks() int {
	return len(f.rows(`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`))
}

func TestARotationMendsARecordUnderAnEarlierKey(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		unchecked := open(t, opts)
		unchecked.s.db.keyCheck = nil // as in the first release
		must(t, open(t, opts).s.RotateDataKey(t.Context()))
		r := unchecked.create("a", claims("c"))

		f := open(t, opts)
		f.fails(seal.ErrBroken)(f.s.Get(t.Context(), r.Key))
		must(t, f.s.RotateDataKey(t.Context()))
		yields(f, r)(open(t, opts).s.Claimant(t.Context(), "c"))
	})
}

func TestNoReplicaJoinsDuringARotation(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	f, rotating := open(t, opts), open(t, opts)
	waiting := func(n int) func() bool { return func() bool { return f.waitingForLocks() == n } }
	halfway, err := f.s.db.pool.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = halfway.Exec(`LOCK TABLE plans`)
	must(t, err)

	rotated, joined := make(chan error, 1), make(chan error, 1)
	go func() { rotated <- rotating.s.RotateDataKey(t.Context()) }()
	eventually(t, "the rotation is halfway", waiting(1))
	go func() { _, err := f.s.Join(t.Context(), quiet); joined <- err }()
	eventually(t, "the replica waits", waiting(2))
	must(t, halfway.Rollback())
	must(t, <-rotated)
	is(t, <-joined, errRotated)
}
