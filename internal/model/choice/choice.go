// Package choice describes the decisions that make up a run.
//
// Every question has a default answer: keep running, then the goroutine that
// has waited longest; no fault; the shortest delay. A Script lists only the
// other answers, so deleting any of them leaves a valid, simpler run.
package choice

// Kind is the sort of question that a choice answers.
type Kind uint8

const (
	Preempt Kind = iota // switch away from a goroutine that could go on
	Pick                // who runs after a goroutine blocks, yields or exits
	Select              // which of several ready cases a select takes
	Tie                 // 1: timers due together fire one by one, not at once
	Stall               // 1: time passes up to the next timer; 2: as far as allowed
	Fault               // a fault whose rate the strategy sets
	Chance              // a fault whose rate the test set
	Value               // a uniform number, such as a latency
	Due                 // 1: the timers that are due fire now, although goroutines could run
	NumKinds
)

var kindNames = [NumKinds]string{"preempt", "pick", "select", "tie", "stall", "fault", "chance", "value", "due"}

func (k Kind) String() string { return kindNames[k] }

// IsSwitch reports whether the answer is the Key of the goroutine to run.
func (k Kind) IsSwitch() bool { return k == Preempt || k == Pick }

// IsFault reports whether a non-default answer injects a fault.
func (k Kind) IsFault() bool { return k == Fault || k == Chance }

// IsFaultOrStall reports whether a non-default answer injects a fault or a stall.
func (k Kind) IsFaultOrStall() bool { return k.IsFault() || k == Stall }

// Key identifies a goroutine by its ancestry, so that it keeps its identity
// when the schedule around it changes. Keys have 48 bits. Key 0 is the world
// itself, which asks the questions that no goroutine does.
type Key uint64

// Child returns the key of the nth goroutine or timer that k starts, from 1. It is never 0.
func (k Key) Child(n int) Key { return Key(Mix(uint64(k)<<16+uint64(n)*Golden)>>16 | 1) }

// Position says when a question is asked. It counts only the asker's own
// steps, so it survives changes to other goroutines.
type Position struct {
	Kind  Kind
	Asker Key
	Point uint32 // scheduling points that the asker has reached
	Nth   uint32 // earlier questions of this kind since that point
}

// Choice is one answer other than the default.
type Choice struct {
	Position
	Answer uint64

	// The rest says what the choice meant, to readers and to a search for a run that has changed. An exact replay follows none of it.
	Step  int    // the run's step count when the question was asked
	Who   string // the asker's name, such as "ack#1"
	Site  string // where the asker stood, such as "submitted.go:58"
	Visit int    // how often the asker had come to that line, from 1; 0 if unknown
	Label string // the fault's name, or the name of the goroutine switched to
}

// Script decides a whole run.
type Script struct {
	Points  Points
	Noise   uint64   // seeds map order, timer ties, math/rand and crypto/rand
	Choices []Choice // in the order asked
	Words   []uint64 // what rapid draws from
}

// Count returns how many choices have a kind that match accepts.
func (s Script) Count(match func(Kind) bool) int {
	n := 0
	for _, c := range s.Choices {
		if match(c.Kind) {
			n++
		}
	}
	return n
}

// Preemptions counts the switches away from a goroutine that could have gone on.
func (s Script) Preemptions() int { return s.Count(func(k Kind) bool { return k == Preempt }) }

// Faults counts the injected faults.
func (s Script) Faults() int { return s.Count(Kind.IsFault) }

// Golden is 2^64 over the golden ratio. Multiplying by it spreads a number over the top bits.
const Golden = 0x9e3779b97f4a7c15

// Mix scrambles x. It is a bijection (the SplitMix64 finaliser).
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// HashString is a hash that is the same in every process (FNV-1a, scrambled).
func HashString(s string) uint64 {
	h := uint64(0xcbf29ce484222325)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 0x100000001b3
	}
	return Mix(h)
}
