//go:build !linux && !darwin

package racelog

import (
	"errors"
	"os"
)

func divertStderr(*os.File) (undo func(), err error) { return nil, errors.ErrUnsupported }
