//go:build !linux

package sandbox

import "errors"

// ABI returns the version of Landlock that the kernel has, or why it has none.
func ABI() (int, error) { return 0, errors.New("only Linux has Landlock") }
