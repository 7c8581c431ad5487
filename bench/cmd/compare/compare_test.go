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
