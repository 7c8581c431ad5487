//go:build !linux && !darwin

package explore

import (
	"errors"
	"os"
)

func divertStderr(*os.File) (undo func(), err error) { return nil, errors.ErrUnsupported }

func requestPipe() *os.File { return os.Stdin }
