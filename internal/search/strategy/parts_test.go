package strategy

import (
	"math"
	"slices"
	"testing"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
)

func TestAllBitsHaveTheirSeed(t *testing.T) {
	r := generator(1)
	for range 1000 {
		p := seedBits(r.next())
		if got := bitsOf(p.seed()); got != p {
			t.Fatalf("plan %x came back as %x", p, got)
		}
	}
}

func TestSmallSeedsReachEveryKind(t *testing.T) {
	var seen [numKinds]bool
	accesses := 0
	for seed := range uint64(100) {
		seen[bitsOf(seed).kind()] = true
		if bitsOf(seed).accesses() {
			accesses++
		}
	}
	if k := slices.Index(seen[:], false); k >= 0 {
		t.Errorf("no seed below 100 has kind %d", k)
	}
	if accesses < 15 || accesses > 35 {
		t.Errorf("%d seeds of 100 have plain-memory points, want about 25", accesses)
	}
}

func TestSeedFieldsAreIndependent(t *testing.T) {
	r := generator(2)
	for range 1000 {
		k, on := kind(r.below(int(numKinds))), r.oneIn(2)
		p := seedBits(r.next()).withKind(k).withAccesses(on)
		f := focus(r.next())
		if q := p.withFocus(f); q.focus() != f || q.kind() != k || q.accesses() != on {
			t.Fatalf("focus %x on plan %x gave %x", f, p, q)
		}
		var targets [maxTargets]target
		for i := range targets {
			targets[i] = target(r.below(1 << targetBits))
			p = p.withTarget(i, targets[i])
		}
		for i, want := range targets {
			if p.target(i) != want || p.kind() != k || p.accesses() != on {
				t.Fatalf("plan %x lost a field to targets %x", p, targets)
			}
		}
	}
}

func TestHorizonCoversTheRunClosely(t *testing.T) {
	for steps := 4; steps < 190_000; steps += 1 + steps/50 {
		if got := seedBits(0).withHorizon(steps).horizon(); got < steps || 2*got > 3*steps {
			t.Fatalf("the horizon for %d steps is %d", steps, got)
		}
	}
}

func TestTargetsKeepTheOctaveOfTheirExecution(t *testing.T) {
	r := generator(3)
	for nth := 0; nth < 100_000; nth += 1 + nth/10 {
		got := newTarget(0, nth).nth(&r)
		if nth <= exactNths && got != nth || got > 2*nth || 2*got < nth {
			t.Fatalf("execution %d came back as %d", nth, got)
		}
	}
}

func TestQueueAgreesWithASortedList(t *testing.T) {
	type item struct {
		id    int
		level level
	}
	r, q := generator(4), new(levelQueue)
	for range 50 {
		q.reset()
		for range 20 {
			q.grow()
		}
		var list []item
		for range 300 {
			id := r.below(20)
			if r.oneIn(3) && len(list) > 0 {
				if top, got := q.top(), q.pop(); (item{got, top}) != list[0] {
					t.Fatalf("popped %d at level %d, want %v", got, top, list[0])
				}
				list = list[1:]
				continue
			}
			list = slices.DeleteFunc(list, func(i item) bool { return i.id == id })
			if r.oneIn(4) {
				q.remove(id)
				continue
			}
			l, front := []level{0, 1, 63, 64, 2000, numLevels - 1}[r.below(6)], r.oneIn(2)
			q.push(id, l, front)
			at := 0
			for at < len(list) && (list[at].level > l || list[at].level == l && !front) {
				at++
			}
			if list = slices.Insert(list, at, item{id, l}); q.size != len(list) {
				t.Fatalf("the size is %d, want %d", q.size, len(list))
			}
		}
	}
}

func TestTableNumbersKeysByFirstUse(t *testing.T) {
	r := generator(5)
	var tab table[int]
	for range 3 {
		tab.reset()
		want := map[uint64]int{}
		for range 5000 {
			key := uint64(r.below(2000)) << 12
			_, known := want[key]
			if !known {
				want[key] = len(want)
			}
			if got := tab.index(key); got != want[key] || (*tab.at(key) != 0) != known {
				t.Fatalf("key %x is number %d with value %d, want number %d", key, got, *tab.at(key), want[key])
			}
			*tab.at(key)++
		}
	}
}

// ask puts one question n times in a run, and returns the occasions on which it fired.
func ask(s *swarm, r *generator, q sched.Question, n int) (fired []int) {
	for i := 1; i <= n; i++ {
		if s.answer(r, q) != 0 {
			fired = append(fired, i)
		}
	}
	return fired
}

func question(k choice.Kind, label, n uint64) sched.Question {
	return sched.Question{Position: choice.Position{Kind: k}, Label: label, N: n}
}

// One rate for all faults would almost never give any of these runs.
func TestFaultsAreSwarmed(t *testing.T) {
	var s swarm
	var none, onlyOne, lateAndAlone, flood int
	for seed := range 2000 {
		r := generator(choice.Mix(uint64(seed)))
		s.begin(&r)
		a, b := ask(&s, &r, question(choice.Fault, 1, 2), 200), ask(&s, &r, question(choice.Fault, 2, 2), 200)
		switch {
		case len(b) > 0:
			if len(a) == 0 {
				onlyOne++
			}
		case len(a) == 0:
			none++
		case len(a) == 1 && a[0] > 20:
			lateAndAlone++
		case len(a) > 50:
			flood++
		}
	}
	if min(none, onlyOne, lateAndAlone, flood) < 10 {
		t.Errorf("of 2000 runs: %d with no fault, %d with only the second, %d with one late fault, %d flooded; want 10 of each",
			none, onlyOne, lateAndAlone, flood)
	}
}

func TestChanceKeepsItsOddsAndSpreadsItsAnswers(t *testing.T) {
	var s swarm
	var counts [4]float64
	r, q := generator(6), question(choice.Chance, 1, 4)
	q.Odds = 0.3
	s.begin(&r)
	for range 20_000 {
		counts[s.answer(&r, q)]++
	}
	for answer, want := range []float64{0.7, 0.1, 0.1, 0.1} {
		if got := counts[answer] / 20_000; math.Abs(got-want) > 0.015 {
			t.Errorf("answer %d came %.3f of the time, want %.1f", answer, got, want)
		}
	}
}
