//go:build !linux || !(amd64 || arm64)

package syscalls

import "github.com/racelab/racelab/internal/engine/sched"

// Supported reports whether disks can be simulated on this platform.
const Supported = false

// Install must not be called.
func Install(*sched.World) {}
