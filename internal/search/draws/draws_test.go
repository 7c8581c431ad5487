package draws

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type logTB struct {
	testing.TB
	lines []string
}

func (l *logTB) Logf(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func newStream(t testing.TB) (*Stream, *logTB) {
	tb := &logTB{TB: t}
	s, err := New(tb)
	require.NoError(t, err)
	return s, tb
}

// workload draws through filters, custom generators and a state machine.
func workload(t *rapid.T) (values []string) {
	pair := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprint(rapid.Float64().Draw(t, "f"), rapid.String().Draw(t, "s"))
	})
	values = rapid.SliceOf(pair).Draw(t, "pairs")
	t.Repeat(map[string]func(*rapid.T){
		"add": func(t *rapid.T) { values = append(values, fmt.Sprint(rapid.Int().Draw(t, "n"))) },
		"small": func(t *rapid.T) {
			values = append(values, fmt.Sprint(rapid.IntRange(0, 9).Filter(func(n int) bool { return n < 5 }).Draw(t, "n")))
		},
	})
	return values
}

func TestWordsRepeatWhatASeedDrew(t *testing.T) {
	s, _ := newStream(t)
	distinct := map[string]bool{}
	for seed := range uint64(100) {
		want := workload(s.FromSeed(seed, false))
		require.Empty(t, s.Words())
		require.Equal(t, want, workload(s.FromSeed(seed, true)))
		words, groups := s.Words(), s.Groups()

		require.Equal(t, want, workload(s.FromWords(words, false)))
		require.Equal(t, want, workload(s.FromWords(words, true)))
		require.Equal(t, words, s.Words())
		require.Len(t, s.Groups(), len(groups))
		distinct[fmt.Sprint(want)] = true
	}
	require.Greater(t, len(distinct), 95)
}

func TestZerosFollowTheWords(t *testing.T) {
	s, _ := newStream(t)
	workload(s.FromSeed(1, true))
	workload(s.FromWords(s.Words(), false)) // must leave nothing in the buffer

	rt := s.FromWords([]uint64{1}, false)
	require.True(t, rapid.Bool().Draw(rt, ""))
	for range padding {
		if rapid.Bool().Draw(rt, "") {
			t.Fatal("drew a word that was not zero")
		}
	}
	discard, _, message := Classify(panicOf(func() { rapid.Bool().Draw(rt, "") }))
	require.True(t, discard)
	require.Equal(t, "overrun", message)
}

func TestDrawsAreLoggedOnlyWhenRecording(t *testing.T) {
	s, tb := newStream(t)
	rapid.IntRange(3, 9).Draw(s.FromWords(nil, false), "n")
	require.Empty(t, tb.lines)
	rapid.IntRange(3, 9).Draw(s.FromWords(nil, true), "n")
	require.Equal(t, []string{"[rapid] draw n: 3"}, tb.lines)
}

func TestGroupsCutShortReachTheEnd(t *testing.T) {
	s, _ := newStream(t)
	rt := s.FromSeed(1, true)
	require.NotNil(t, panicOf(func() { rt.Repeat(map[string]func(*rapid.T){"fail": (*rapid.T).FailNow}) }))
	first := s.Groups()[0]
	require.Equal(t, "Repeat@repeat", first.Label)
	require.Equal(t, len(s.Words()), first.End)
}

func TestFinish(t *testing.T) {
	s, _ := newStream(t)
	rt := s.FromSeed(0, false)
	ctx := rt.Context()
	var order []int
	rt.Cleanup(func() { order = append(order, 1); rt.Errorf("late %d", 1) })
	rt.Cleanup(func() {
		require.ErrorIs(t, ctx.Err(), context.Canceled)
		require.ErrorIs(t, rt.Context().Err(), context.Canceled)
		order = append(order, 2)
	})
	require.Equal(t, "late 1", s.Finish())
	require.Equal(t, []int{2, 1}, order)

	rt = s.FromSeed(0, false)
	require.NoError(t, rt.Context().Err())
	rt.Cleanup(func() { order = nil })
	rt.Cleanup(func() { panic("boom") })
	require.Equal(t, "boom", panicOf(func() { s.Finish() }))
	require.Nil(t, order)
	require.Empty(t, s.Finish())
}

func panicOf(f func()) (p any) {
	defer func() { p = recover() }()
	f()
	return nil
}

func TestClassify(t *testing.T) {
	s, _ := newStream(t)
	rt := s.FromSeed(0, false)
	verdict := func(p any) string {
		discard, assertion, message := Classify(p)
		return fmt.Sprintf("%v %v %s", discard, assertion, message)
	}
	require.Equal(t, "true false odd", verdict(panicOf(func() { rt.Skip("odd") })))
	require.Equal(t, "false true got 2", verdict(panicOf(func() { rt.Fatalf("got %d", 2) })))
	require.Equal(t, "false false ", verdict("a plain panic"))
	require.Equal(t, "false false ", verdict(nil))
}

func TestAChangedLayoutIsNoticed(t *testing.T) {
	err := new(layout).findFields(reflect.TypeFor[struct{ tb, s int }]())
	require.ErrorContains(t, err, "has no field tb")

	//nolint:unused // only its layout matters
	type otherGroups struct {
		words     []uint64
		groups    []struct{ begin, end int }
		count     int
		recording bool
	}
	require.False(t, sameShape(reflect.TypeFor[otherGroups](), reflect.TypeFor[tape]()))
	require.False(t, sameShape(reflect.TypeFor[wordSource](), reflect.TypeFor[randomSource]()))
}

func TestDir(t *testing.T) {
	require.Contains(t, Dir(), "pgregory.net/rapid")
	if filepath.IsAbs(Dir()) {
		_, err := os.Stat(filepath.Join(Dir(), "generator.go"))
		require.NoError(t, err)
	}
}

func TestARunAllocatesNothing(t *testing.T) {
	s, _ := newStream(t)
	coin := rapid.Bool()
	require.Zero(t, testing.AllocsPerRun(100, func() {
		coin.Draw(s.FromSeed(1, false), "")
		s.Finish()
	}))
}

func BenchmarkRun(b *testing.B) {
	s, _ := newStream(b)
	for i := uint64(0); b.Loop(); i++ {
		s.FromSeed(i, false)
		s.Finish()
	}
}
