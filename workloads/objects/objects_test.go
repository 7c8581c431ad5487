// Unedited public maps, caches, queues and limiters, each checked against itself by package linear.
package objects

import (
	"maps"
	"testing"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

// check runs a subtest that passes if the object is linearizable.
func check[O any](t *testing.T, name string, fresh func() O, ops linear.Ops[O], opts ...sim.Option) {
	t.Run(name, func(t *testing.T) { linear.Check(t, fresh, ops, append(opts, sim.Base(1))...) })
}

// refute runs a subtest that passes if it is not, and logs the calls that show it.
func refute[O any](t *testing.T, name string, fresh func() O, ops linear.Ops[O], opts ...sim.Option) {
	t.Run(name, func(t *testing.T) {
		r := linear.Explore(t, fresh, ops, append(opts, sim.Base(1))...)
		if r.Failure == nil {
			t.Fatal("every run passed")
		}
		t.Logf("found in run %d: %s", r.Runs, r.Failure.Report)
	})
}

func only[O any](ops linear.Ops[O], names ...string) linear.Ops[O] {
	some := linear.Ops[O]{}
	for _, name := range names {
		some[name] = ops[name]
	}
	return some
}

func without[O any](ops linear.Ops[O], names ...string) linear.Ops[O] {
	ops = maps.Clone(ops)
	for _, name := range names {
		delete(ops, name)
	}
	return ops
}

func all(results ...any) any { return results }

// An argument is a value, and also picks one of three keys.
func key(arg int) int { return arg % 3 }

func word(arg int) string { return "abc"[key(arg):][:1] }
