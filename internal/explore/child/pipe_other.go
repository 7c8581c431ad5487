//go:build !linux && !darwin

package child

import "os"

func requestPipe() *os.File { return os.Stdin }
