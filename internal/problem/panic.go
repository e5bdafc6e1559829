package problem

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrPanic is wrapped by the error that Catch makes of a panic.
var ErrPanic = errors.New("panic in an operation")

// Catch runs work, and turns a panic into an error, so that it ends nothing else. The error has the
// stack and the type of the panic's value, but not the value: cty puts secrets in its messages.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %T\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return work()
}
