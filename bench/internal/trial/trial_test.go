package trial

import (
	"math"
	"testing"
)

func TestMedianPutsMissesLast(t *testing.T) {
	miss := Hunt{Runs: 2, Elapsed: 2}
	hunts := []Hunt{miss, {true, 9, 30}, {true, 5, 70}}
	if got, want := Median(hunts), (Hunt{true, 9, 70}); got != want {
		t.Errorf("with one miss in three: got %v, want %v", got, want)
	}
	hunts = append(hunts, miss)
	if got := Median(hunts); got != miss {
		t.Errorf("with two misses in four: got %v, want %v", got, miss)
	}
	if !Decided(hunts, 4) || Decided(hunts, 5) {
		t.Error("two misses decide four hunts, and not five")
	}
}

func TestGainIsAGeometricMean(t *testing.T) {
	row := func(mix, uniform int) Row {
		return Row{Mix: []Hunt{{Found: true, Runs: mix}}, Uniform: []Hunt{{Found: true, Runs: uniform}}}
	}
	if got := Gain([]Row{row(2, 1), row(5, 90)}); math.Abs(got-3) > 1e-9 {
		t.Errorf("got %v, want 3", got)
	}
}
