package linear

import (
	"fmt"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/sim"
)

// Service is a model of your own: what a service with the state S answers to each request, one at a time.
// Its functions are called after the run, so they must not use the simulation.
type Service[S, In, Out any] struct {
	Initial S

	// Apply returns the next state, and the right answer. It must copy what it changes.
	Apply func(state S, request In) (S, Out)

	// Key, if set, says what a request is about. Each key has a state of its own, and is checked alone.
	// Unlike Apply, it is called during the run.
	Key func(request In) string

	// ReadOnly, if set, says that a request never changes the state. That makes checks quicker and reports shorter.
	// It too is called during the run.
	ReadOnly func(request In) bool
}

// History records what clients ask of a [Service].
type History[In, Out any] struct {
	recorder[exchange[In]]
	key      func(In) string
	readOnly func(In) bool
}

// NewHistory returns an empty history.
func NewHistory[S, In, Out any](t *sim.T, service Service[S, In, Out]) *History[In, Out] {
	if service.Apply == nil {
		bridge.World().Misuse("linear.NewHistory needs a Service with an Apply function")
	}
	h := &History[In, Out]{key: service.Key, readOnly: service.ReadOnly}
	h.begin("the service", service.judge)
	return h
}

// Do records do, which sends the request and returns the answer. The request must not change afterwards.
func (h *History[In, Out]) Do(request In, do func() (Out, error)) (answer Out, err error) {
	var key string
	if h.key != nil {
		key = h.key(request)
	}
	err = h.record(key, exchange[In]{request: request, readOnly: h.readOnly != nil && h.readOnly(request)}, func(e *exchange[In]) error {
		if answer, err = do(); err == nil {
			e.answer = spell(answer)
		}
		return err
	})
	return answer, err
}

type exchange[In any] struct {
	request  In
	answer   string
	readOnly bool
}

func (e exchange[In]) likeness() string { return fmt.Sprintf("%T %s", e.request, spell(e.request)) }

func (e exchange[In]) writes() bool { return !e.readOnly }

func (e exchange[In]) describe() (call, result string) {
	return fmt.Sprintf("%+v", e.request), "= " + e.answer
}

// applyCost is the price in a budget of calling Apply and spelling a small state.
const applyCost = 8

// judge knows a state by its spelling.
func (s Service[S, In, Out]) judge(calls []call[exchange[In]], b *budget) verdict {
	initial := spell(s.Initial)
	states := map[string]S{initial: s.Initial}
	var thrown any // on porcupine's goroutine, where it would end the process
	var ops []operation[string]
	for _, c := range calls {
		ops = append(ops, operationOf(&c, func(before string) (after string, ok bool) {
			defer func() {
				if p := recover(); p != nil {
					thrown, *b = p, -1
				}
			}()
			state, answer := s.Apply(states[before], c.asked.request)
			if spell(states[before]) != before {
				panic("Apply changed the state that it was given: copy a map or a slice before changing it")
			}
			*b -= budget(applyCost + len(before)/2)
			if c.sure && spell(answer) != c.asked.answer {
				return "", false
			}
			after = spell(state)
			states[after] = state
			return after, true
		}))
	}
	v := decide(initial, ops, b)
	if thrown != nil {
		panic(thrown)
	}
	return v
}
