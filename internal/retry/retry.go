// Package retry gives the write path its one way to try again.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// While repeats a call for as long as it fails with the given error, and returns its last result. It
// makes at least one call, and no more once the context has ended. The pauses double up to longest.
func While(ctx context.Context, passing error, longest time.Duration, call func() error) (err error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 5 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5, MaxInterval: longest}
	_, _ = backoff.Retry(ctx, func() (any, error) { // its error only wraps err
		if err = call(); errors.Is(err, passing) {
			return nil, passing
		}
		return nil, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
