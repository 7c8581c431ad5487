package main

import (
	"strings"
	"testing"
	"time"

	"github.com/racelab/racelab/bench/internal/trial"
)

func TestBadArgumentsAreNamed(t *testing.T) {
	for _, c := range []struct {
		bugs  string
		bases int
		args  []string
		want  string
	}{
		{"", 1, []string{"zoo", "-bases=3"}, "after any flags"},
		{"", 1, []string{"fast"}, "want zoo or speed"},
		{"", 0, nil, "must be positive"},
		{"(", 1, nil, "-bugs:"},
		{"unicorn", 1, nil, "no bug in bench/zoo"},
	} {
		err := options{bugs: c.bugs, bases: c.bases, rounds: 1, peerLimit: time.Second}.check(c.args)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestBadSpeedFlagsAreNamed(t *testing.T) {
	for _, c := range []struct{ lines, against, table, want string }{
		{"(", "", "speed", "-lines:"},
		{"unicorn", "", "speed", "no line of the speed table"},
		{"", "../../..", "zoo", "compares only speed"},
		{"", t.TempDir(), "speed", "a checkout of racelab"},
	} {
		err := options{lines: c.lines, against: c.against, bases: 1, rounds: 1, peerLimit: time.Second}.check([]string{c.table})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestSidesAreTimedInTurn(t *testing.T) {
	times := []float64{9, 20, 1, 30, 2, 10} // of sides 0, 1, 0, 1...
	calls := 0
	medians, err := inTurn(3, func(i int) (float64, error) {
		if i != calls%2 {
			t.Errorf("timing %d is of side %d", calls, i)
		}
		calls++
		return times[calls-1], nil
	})
	if want := [2]float64{2, 20}; err != nil || medians != want {
		t.Errorf("got %v, %v; want %v", medians, err, want)
	}
}

func TestCellsMarkAMiss(t *testing.T) {
	for want, hunt := range map[string]trial.Hunt{
		"3 (0.125 ms)":    {Found: true, Runs: 3, Elapsed: 125 * time.Microsecond},
		"> 10000 (2.5 s)": {Runs: 10_000, Elapsed: 2500 * time.Millisecond},
	} {
		if got := cell(hunt); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
