//go:build !racelab

package rt

// StartUpAct is one of the things that start-up did.
type StartUpAct struct {
	Function string // the init function that was running, or main.main
	What     Act
	Name     string // of a file or a program
}

// StartUp returns the words that decided what start-up read, and what it did, in order.
// The words are its first instant, its pid, the seed of math/rand, and two for crypto/rand.
func StartUp() (words []uint64, acts []StartUpAct) { return nil, nil }
