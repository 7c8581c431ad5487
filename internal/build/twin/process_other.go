//go:build !linux && !darwin && !windows

package twin

import "errors"

func inspectProcess(int) (process, error) { return process{}, errors.ErrUnsupported }
