package process

import "github.com/racelab/racelab/internal/build/rt"

// Guard, if set, hears inside Enter of each file that a run is about to change through package os.
// Linux never calls it, since package syscalls hears of more.
var Guard func(path string)

// Changing calls Guard.
func (osHooks) Changing(path string) {
	if Guard != nil {
		rt.Enter()
		defer rt.Leave()
		Guard(path)
	}
}
