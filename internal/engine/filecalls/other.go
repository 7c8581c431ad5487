//go:build !linux || !(amd64 || arm64)

package filecalls

import "github.com/racelab/racelab/internal/model/trace"

// Op finds none here, where the patch does not show system calls.
func Op(uintptr, [6]uintptr) (op trace.Op, onFile bool) { return 0, false }

// SyncsRealFile finds none either.
func SyncsRealFile(_, _ uintptr) bool { return false }
