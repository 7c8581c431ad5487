package simnet

import (
	"fmt"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/machine/netsim"
)

// Option sets how the network, or one link, behaves. The functions that make
// options panic if given a value that means nothing.
type Option struct{ set func(*netsim.Config) }

func apply(c *netsim.Config, opts []Option) {
	for _, o := range opts {
		if o.set != nil {
			o.set(c)
		}
	}
}

func refuse(format string, args ...any) { panic("simnet." + fmt.Sprintf(format, args...)) }

// Latency makes each packet take a time drawn evenly from least to most. A
// stream keeps its order; datagrams overtake each other.
func Latency(least, most time.Duration) Option {
	if least < 0 || most < least {
		refuse("Latency(%v, %v): need 0 <= least <= most", least, most)
	}
	levels := netsim.Uniform(least, most)
	return Option{func(c *netsim.Config) { c.Latencies = levels }}
}

// LatencyCurve makes latencies follow any distribution. quantile(q) is the time
// that a share q of packets stay within. It is called here, at 64 even steps from 0 to 1.
func LatencyCurve(quantile func(q float64) time.Duration) Option {
	levels := netsim.Sample(quantile)
	if levels[0] < 0 || !slices.IsSorted(levels) {
		refuse("LatencyCurve: the function must not be negative, nor fall as q goes from 0 to 1")
	}
	return Option{func(c *netsim.Config) { c.Latencies = levels }}
}

// Bandwidth limits a link, whose connections share it. Zero, the default, is no limit.
func Bandwidth(bytesPerSecond int) Option {
	if bytesPerSecond < 0 {
		refuse("Bandwidth(%d): must not be negative", bytesPerSecond)
	}
	return Option{func(c *netsim.Config) { c.Bandwidth = bytesPerSecond }}
}

// Loss sets the share of packets that are lost. A lost datagram never arrives.
// A stream sends its bytes again, so they arrive 200 ms late.
func Loss(share float64) Option {
	checkShare("Loss", share)
	return Option{func(c *netsim.Config) { c.Loss = share }}
}

// Duplication sets the share of datagrams that arrive twice.
func Duplication(share float64) Option {
	checkShare("Duplication", share)
	return Option{func(c *netsim.Config) { c.Duplication = share }}
}

// Splits sets the share of a stream's writes that arrive in two parts, which
// finds code that takes one Read for one message. The default is 1/16.
func Splits(share float64) Option {
	checkShare("Splits", share)
	return Option{func(c *netsim.Config) { c.Splits = share }}
}

func checkShare(option string, share float64) {
	if !(share >= 0 && share <= 1) {
		refuse("%s(%v): must be from 0 to 1", option, share)
	}
}

// Buffers sets the size of each socket's send buffer, and of its receive buffer.
// The default is 64 KiB. It is an option for New only.
func Buffers(bytes int) Option {
	if bytes < 1 || bytes > 1<<28 {
		refuse("Buffers(%d): must be from 1 byte to 256 MiB", bytes)
	}
	return Option{func(c *netsim.Config) { c.Buffer = bytes }}
}

// Backlog sets how many connections may wait for a listener's Accept. Further
// dials try again each second. The default is 4096. It is an option for New only.
func Backlog(connections int) Option {
	if connections < 1 {
		refuse("Backlog(%d): must be at least 1", connections)
	}
	return Option{func(c *netsim.Config) { c.Backlog = connections }}
}

// Describe names messages in traces. name gets the bytes of one write or one
// datagram, and returns "" if it does not know them. It is called only in runs
// that are being recorded, so it must not block, nor change anything.
// HTTP, gRPC and Kafka have names without it, unless they are encrypted.
func Describe(name func(data []byte) string) Option {
	return Option{func(c *netsim.Config) { c.Describe = name }}
}
