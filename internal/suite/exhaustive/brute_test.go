//go:build !race

package exhaustive

import "github.com/racelab/racelab/internal/engine/sched"

// bruteForce tries every answer to every question, like an odometer.
type bruteForce struct {
	bound       int
	world       sched.View
	digits      []digit
	depth       int
	preemptions int
	started     bool
}

type digit struct{ value, base int }

func (b *bruteForce) Next() bool {
	if !b.started {
		b.started = true
		return true
	}
	for ; len(b.digits) > 0; b.digits = b.digits[:len(b.digits)-1] {
		if d := &b.digits[len(b.digits)-1]; d.value+1 < d.base {
			d.value++
			return true
		}
	}
	return false
}

func (b *bruteForce) choose(n int) int {
	if b.depth == len(b.digits) {
		b.digits = append(b.digits, digit{base: n})
	}
	b.depth++
	return b.digits[b.depth-1].value
}

func (b *bruteForce) Err() error         { return nil }
func (b *bruteForce) Begin(w sched.View) { b.world, b.depth, b.preemptions = w, 0, 0 }
func (b *bruteForce) Ready(*sched.Task)  {}

func (b *bruteForce) Point(t *sched.Task) *sched.Task {
	if b.preemptions == b.bound {
		return t
	}
	others := b.world.Runnable()
	i := b.choose(1 + len(others))
	if i == 0 {
		return t
	}
	b.preemptions++
	return others[i-1]
}

func (b *bruteForce) Pick(*sched.Task, bool) *sched.Task {
	return b.world.Runnable()[b.choose(len(b.world.Runnable()))]
}

func (b *bruteForce) Answer(q sched.Question) uint64 { return uint64(b.choose(int(q.N))) }
