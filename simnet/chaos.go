package simnet

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/machine/chaos"
)

// Fault is a kind of trouble that Chaos causes.
type Fault uint8

const (
	Partitions  = Fault(chaos.Partitions)  // one or two hosts are cut off, in one direction or both, or one link is
	Clogs       = Fault(chaos.Clogs)       // the same links hold their traffic back
	Resets      = Fault(chaos.Resets)      // their connections break
	Losses      = Fault(chaos.Losses)      // a host loses 30% of its packets
	Pauses      = Fault(chaos.Pauses)      // a node stands still
	ClockFaults = Fault(chaos.ClockFaults) // a node's wall clock jumps, or its clock runs 10% fast or slow
	Crashes     = Fault(chaos.Crashes)     // a node crashes, and restarts later
	PowerLosses = Fault(chaos.PowerLosses) // the same, but its peers hear nothing, and its disks may lose what was not synced

	Blackouts     = Fault(chaos.Blackouts)     // every node loses power at once; only after simdisk.Mount
	Slowdowns     = Fault(chaos.Slowdowns)     // one goroutine takes up to 2 s over a step, while the others go on
	SlowDisks     = Fault(chaos.SlowDisks)     // a host's syncs, or all its disk calls, take up to 200 ms; only after simdisk.Mount
	FailedLookups = Fault(chaos.FailedLookups) // a host cannot look up other hosts' names
)

// String returns the name that the fault has in reports, and for [sim.MustReach]
// and [sim.T.Faults].
func (f Fault) String() string {
	if f >= Fault(chaos.NumFaults) {
		return "unknown fault"
	}
	return chaos.Fault(f).String()
}

// ChaosOption limits what Chaos does.
type ChaosOption struct{ set func(*chaos.Plan) }

// Only limits Chaos to some kinds of fault. The default is all of them.
func Only(faults ...Fault) ChaosOption {
	var allowed [chaos.NumFaults]bool
	for _, f := range faults {
		if int(f) >= len(allowed) {
			refuse("Only: %d is not one of the package's Fault constants", f)
		}
		allowed[f] = true
	}
	return ChaosOption{func(p *chaos.Plan) { p.Faults, p.Chosen = allowed, true }}
}

// Among names the hosts that faults strike. The default is every node that
// exists when Chaos begins, and for [Slowdowns] and [FailedLookups] the test's host too.
// A host that is cut off is cut off from all others, named or not.
func Among(hosts ...string) ChaosOption {
	hosts = slices.Clone(hosts)
	if len(hosts) == 0 {
		refuse("Among: name at least one host")
	}
	return ChaosOption{func(p *chaos.Plan) { p.Hosts = hosts }}
}

// Every sets the length of a round, in which each kind of fault may strike once.
// A fault lasts a quarter of a round, one, four, or to the end. The default is a
// twentieth of the whole time.
func Every(d time.Duration) ChaosOption {
	if d <= 0 {
		refuse("Every(%v): must be positive", d)
	}
	return ChaosOption{func(p *chaos.Plan) { p.Every = d }}
}

// MaxDown limits how many nodes Chaos keeps crashed or paused at once. The
// default is a minority of the hosts that it strikes, but at least one. After
// simdisk.Mount the default also allows [Blackouts], and a power loss while others are paused.
func MaxDown(nodes int) ChaosOption {
	if nodes < 1 {
		refuse("MaxDown(%d): must be at least 1; for none, leave Crashes, PowerLosses and Pauses out with Only", nodes)
	}
	return ChaosOption{func(p *chaos.Plan) { p.MaxDown = nodes }}
}

// Chaos strikes links, nodes and clocks with faults for d, and blocks that long.
// When it returns it has undone them all, so that the test can go on to check
// that the system recovers. Faults that the test caused itself stay.
//
// Each fault strikes either while all goroutines wait or between any two steps, most
// often next to a write, a sync or a send. A line that seldom runs is struck as often as a hot one.
//
// The seed decides which kinds a run has and how often, from none to many. The
// result counts those that struck, and a pass names each kind that struck in no run.
func (n *Network) Chaos(d time.Duration, opts ...ChaosOption) map[Fault]int {
	var plan chaos.Plan
	for f := range plan.Faults {
		plan.Faults[f] = true
	}
	for _, o := range opts {
		if o.set != nil {
			o.set(&plan)
		}
	}
	struck := map[Fault]int{}
	for f, count := range chaos.Run(n.net, d, plan) {
		if count > 0 {
			struck[Fault(f)] = count
		}
	}
	return struck
}
