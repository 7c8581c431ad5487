package netsim

import "time"

// latencyLevels is how many different latencies a link draws from.
const latencyLevels = 64

// Config says how a link behaves. Buffer and Backlog are read from the
// network's own Config only.
type Config struct {
	Latencies   []time.Duration // equally likely, in rising order; never changed once set
	Bandwidth   int             // bytes a second; 0 is unlimited
	Loss        float64
	Duplication float64
	Splits      float64
	Describe    func(data []byte) string
	Buffer      int
	Backlog     int
}

var defaultLatencies = Uniform(100*time.Microsecond, time.Millisecond)

// Defaults returns the behaviour of a network that nobody configured.
func Defaults() Config {
	return Config{Latencies: defaultLatencies, Splits: 1.0 / 16, Buffer: 64 << 10, Backlog: 4096}
}

// Uniform returns latencies spread evenly from least to most.
func Uniform(least, most time.Duration) []time.Duration {
	return Sample(func(q float64) time.Duration { return least + time.Duration(q*float64(most-least)) })
}

// Sample returns latencies that follow a quantile function.
func Sample(quantile func(q float64) time.Duration) []time.Duration {
	levels := make([]time.Duration, latencyLevels)
	fixed := true
	for i := range levels {
		levels[i] = quantile(float64(i) / (latencyLevels - 1))
		fixed = fixed && levels[i] == levels[0]
	}
	if fixed {
		return levels[:1]
	}
	return levels
}
