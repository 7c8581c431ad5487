// Package deep is a zoo of bugs that lie several rare events deep, each with a
// fixed twin. Independent runs almost never reach most of them.
//
// Some are set aside: the search is not tuned on those, so they show what to
// expect of it elsewhere. Those that say so follow programs of SCTBench (Thomson,
// Donaldson and Betts, PPoPP 2014), and are written afresh.
package deep

import (
	"slices"
	"sync"
)

// T is what a program has of its test.
type T interface {
	Errorf(format string, args ...any)

	// Draw returns an input below n. Only the program's own goroutine may call it.
	Draw(n int) int
}

// Kind is what hides a bug.
type Kind string

const (
	Inputs     Kind = "a sequence of inputs"
	Faults     Kind = "a chain of faults"
	LostRaces  Kind = "races lost in a row"
	OneTurn    Kind = "one turn of two long loops"
	LockFree   Kind = "many preemptions"
	Bystanders Kind = "a crowd that must hold back"
	Extreme    Kind = "an extreme value"
	Branches   Kind = "state that only branches show"
)

// Bug is a program and what is known about it.
type Bug struct {
	Name     string
	Kind     Kind
	SetAside bool

	// Program runs the buggy version, or its fixed twin.
	Program func(t T, fixed bool)
}

// All returns every bug, in a fixed order.
func All() []Bug {
	return slices.Concat(inputBugs, faultBugs, lostRaceBugs, oneTurnBugs, lockFreeBugs, bystanderBugs, extremeBugs, branchBugs)
}

func together(work ...func()) {
	var wg sync.WaitGroup
	for _, f := range work {
		wg.Go(f)
	}
	wg.Wait()
}

// tally is a counter whose careless form can lose an update.
type tally struct {
	mu sync.Mutex
	n  int
}

func (c *tally) add(careful bool) {
	c.mu.Lock()
	n := c.n
	if !careful {
		c.mu.Unlock()
		c.mu.Lock()
	}
	c.n = n + 1
	c.mu.Unlock()
}

// addTwice is the race at the end of several programs.
func addTwice(t T, careful bool) {
	c := new(tally)
	together(func() { c.add(careful) }, func() { c.add(careful) })
	if c.n != 2 {
		t.Errorf("an update was lost")
	}
}
