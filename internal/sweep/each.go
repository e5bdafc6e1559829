package sweep

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tofugate/tofugate/internal/problem"
)

const (
	// paceBesideCallers is how many items all of a replica's sweeps start in a second while it has callers.
	paceBesideCallers = 100
	callerMemory      = time.Second
)

// GiveWay tells the sweeps that a caller has come, so that they slow down for a while.
func (s *Sweeper) GiveWay() { s.lastCaller.Store(time.Now().UnixNano()) }

// Each starts work on the items from 0 up to count, in order, with a bound on how many run at once. Items
// of one namespace should be neighbours, so that its providers start once. After an error, a panic or the
// end of the context, it starts no more, and returns that once the rest have ended.
func (s *Sweeper) Each(ctx context.Context, count, parallel int, work func(i int) error) error {
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i := 0; i < count && going.Err() == nil; i++ {
		if time.Since(time.Unix(0, s.lastCaller.Load())) < callerMemory {
			time.Sleep(s.pace.Reserve().Delay())
		}
		group.Go(func() error {
			if going.Err() != nil { // the item that made room for this one has failed
				return nil
			}
			return problem.Catch(func() error { return work(i) })
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
