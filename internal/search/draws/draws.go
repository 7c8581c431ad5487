// Package draws gives each run a *rapid.T whose values come from a seed or from
// recorded words.
//
// rapid has no constructor for its T, and MakeFuzz hides both how many words a
// run used and when they ran out. So the T is assembled by reflection, once the
// linked rapid has been checked to have the expected layout.
package draws

import (
	"context"
	"path"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/internal/model/choice"
)

// padding is how many zeros follow the words of a replay. Zero is every
// generator's simplest value; a run that wants even more is discarded.
const padding = 1 << 16

// spareWords lets slightly longer replays use the same buffer.
const spareWords = 1024

// Stream makes the *rapid.T of one run at a time, in the same memory.
type Stream struct {
	layout *layout
	t      *rapid.T
	value  reflect.Value // *t

	random      *randomSource
	words       *wordSource
	blankRandom reflect.Value // an unused rapid.T that draws from random
	blankWords  reflect.Value

	tape   *tape    // of the current source
	buffer []uint64 // zero beyond its length
}

// New returns a Stream whose rapid.T takes its name, context and log from tb.
// It must first be called outside a simulation.
func New(tb rapid.TB) (*Stream, error) {
	l, err := linkedLayout()
	if err != nil {
		return nil, err
	}
	blank := func(source reflect.Value) reflect.Value {
		t := new(rapid.T)
		settable(t, l.tb).Set(reflect.ValueOf(tb))
		settable(t, l.source).Set(source)
		return reflect.ValueOf(t).Elem()
	}
	random, words := reflect.New(l.random), reflect.New(l.words)
	s := &Stream{
		layout:      l,
		t:           new(rapid.T),
		random:      (*randomSource)(random.UnsafePointer()),
		words:       (*wordSource)(words.UnsafePointer()),
		blankRandom: blank(random),
		blankWords:  blank(words),
	}
	s.value = reflect.ValueOf(s.t).Elem()
	s.tape = &s.random.tape
	return s, nil
}

// FromSeed starts a run that draws from an endless random stream. If record is
// set, its words are kept, and its draws and logs go to the TB.
func (s *Stream) FromSeed(seed uint64, record bool) *rapid.T {
	const golden = 0x9e3779b97f4a7c15
	state := &s.random.state
	state.a = choice.Mix(seed + golden)
	state.b = choice.Mix(state.a + golden)
	state.c = choice.Mix(state.b + golden)
	state.d = choice.Mix(state.c + golden)
	return s.start(s.blankRandom, &s.random.tape, record)
}

// FromWords starts a run that draws the given words, and then zeros.
func (s *Stream) FromWords(words []uint64, record bool) *rapid.T {
	if need := len(words) + padding; cap(s.buffer) < need {
		s.buffer = make([]uint64, 0, need+len(words)+spareWords)
	}
	clear(s.buffer)
	s.buffer = append(s.buffer[:0], words...)
	s.words.unread = s.buffer[:len(words)+padding]
	return s.start(s.blankWords, &s.words.tape, record)
}

func (s *Stream) start(blank reflect.Value, from *tape, record bool) *rapid.T {
	*from = tape{words: from.words[:0], groups: from.groups[:0], recording: record}
	s.tape = from
	s.value.Set(blank)
	*field[bool](s.t, s.layout.logs) = record
	return s.t
}

// Words returns what the latest run drew, if it was recorded. Given to
// FromWords, they give the same values.
func (s *Stream) Words() []uint64 {
	if len(s.tape.words) == 0 {
		return nil
	}
	return slices.Clone(s.tape.words)
}

// Used returns how many words the latest run has drawn, if they were given to FromWords.
func (s *Stream) Used() int {
	if s.tape != &s.words.tape {
		return 0
	}
	return len(s.buffer) + padding - len(s.words.unread)
}

// Groups returns how generators divided Words among them, outermost first.
// A group that the end of the run cut short reaches to the last word.
func (s *Stream) Groups() []choice.Span {
	var spans []choice.Span
	for _, g := range s.tape.groups {
		if g.end < 0 {
			g.end = len(s.tape.words)
		}
		if g.begin < g.end {
			spans = append(spans, choice.Span{Begin: g.begin, End: g.end, Label: g.label, Standalone: g.standalone, Discard: g.discard})
		}
	}
	return spans
}

// Finish cancels the rapid.T's context and runs its cleanups, last first. It
// returns the message of its latest Errorf or Fatalf, if any. When a cleanup
// panics, the others still run before the panic reaches the caller.
func (s *Stream) Finish() (failure string) {
	l := s.layout
	cancel := field[context.CancelFunc](s.t, l.cancelCtx)
	if cleanups := field[[]func()](s.t, l.cleanups); *cancel != nil || len(*cleanups) > 0 {
		field[atomic.Bool](s.t, l.cleaning).Store(true)
		if *cancel != nil {
			(*cancel)()
			*cancel = nil
			*field[context.Context](s.t, l.ctx) = nil
		}
		unwind(cleanups)
	}
	if !s.t.Failed() {
		return ""
	}
	return s.Failure()
}

// Failure returns the message of the rapid.T's latest Errorf or Fatalf, if any.
// It takes no lock, since a goroutine may have been stopped with that one held.
func (s *Stream) Failure() string { return *field[string](s.t, s.layout.failed) }

func unwind(stack *[]func()) {
	if n := len(*stack); n > 0 {
		top := (*stack)[n-1]
		*stack = (*stack)[:n-1]
		defer unwind(stack)
		top()
	}
}

// Classify says whether a panic is rapid's way to discard a run (Skip, Filter)
// or to fail it (Fatalf, FailNow). For any other panic it returns zero values.
func Classify(panicValue any) (discard, assertion bool, message string) {
	l, err := linkedLayout()
	t := reflect.TypeOf(panicValue)
	if err != nil || t != l.skip && t != l.stop {
		return false, false, ""
	}
	return t == l.skip, t == l.stop, reflect.ValueOf(panicValue).String()
}

// Owner returns the test whose rapid.Check made t, or nil if there is none.
func Owner(t *rapid.T) testing.TB {
	l, err := linkedLayout()
	if err != nil {
		return nil
	}
	owner, _ := settable(t, l.tb).Interface().(testing.TB)
	return owner
}

// Dir returns rapid's source folder as stack frames name it, with no final slash.
func Dir() string {
	f := runtime.FuncForPC(reflect.ValueOf(rapid.Check).Pointer())
	file, _ := f.FileLine(f.Entry())
	return path.Dir(file)
}
