package properties

import (
	"slices"
	"testing"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/membership"
	"github.com/racelab/racelab/sim"
)

var (
	allGroupTypes = []groupType{{membership.Consumer}, {membership.Share}, {membership.Streams}}

	// groupFaults are the component's fault points. Each panics with its name.
	groupFaults = []string{
		"membership: panic in a consumer preparation",
		"membership: panic in a share preparation",
		"membership: panic in a streams preparation",
		"membership: panic in a consumer commit callback",
		"membership: panic in a share commit callback",
		"membership: panic in a streams commit callback",
		"membership: panic in the commit manager's poll",
	}
	groupRealCauses = []string{
		"membership: unknown subtopology logged",
		"membership: unknown status code logged",
		"membership: event reaped while a manager is broken",
	}
)

const stuckMember = `m\d+ is still reconciling .* yet it heartbeats, so it is never fenced`

// TestMembership checks every property, in every type of group, with every
// cause of a throw. The tests after it narrow this to one story each.
func TestMembership(t *testing.T) {
	check(t, property{
		body: groupScenario{types: allGroupTypes, realCauses: true, throws: groupFaults}.runWithSlowBounces,
		runs: 1000,
		mustReach: slices.Concat(groupFaults, groupRealCauses, []string{
			"membership: join during a reconciliation",
			"membership: leave during a reconciliation",
			"membership: new target during a reconciliation",
			"membership: member fenced",
			"membership: member fenced during a reconciliation",
			"membership: partition taken from a fenced owner",
		}),
	})
}

// TestMembershipHandsOver requires only that nobody waits for ever for a
// partition that another member holds.
func TestMembershipHandsOver(t *testing.T) {
	const othersWait = stuckMember + `; m\d+ waits for \S+, which it holds`
	check(t, property{
		body: groupScenario{
			types:  []groupType{{membership.Consumer}, {membership.Streams}},
			throws: groupFaults, onlyHandOvers: true,
		}.run,
		catches: []symptom{
			{defects: defect.Set{membership.LatchPrologue}, message: othersWait + `; it logged .*preparation`},
			{defects: defect.Set{membership.LatchCallback}, message: othersWait + `; it logged .*commit callback`},
			{
				defects: defect.Set{membership.LatchCallback, membership.SwallowedCallback},
				message: othersWait + `.*; nobody logged .*commit callback`,
			},
		},
	})
}

// TestMembershipStreamsUpgrade injects nothing. Its throws come from a member
// with a newer topology, and from a broker with a newer status code.
func TestMembershipStreamsUpgrade(t *testing.T) {
	check(t, property{
		body:      groupScenario{types: []groupType{{membership.Streams}}, realCauses: true}.run,
		mustReach: groupRealCauses,
		catches: []symptom{
			{
				defects: defect.Set{membership.SwallowedCallback},
				message: `heartbeats at epoch \d+ but ignored that epoch's assignment, and logged nothing`,
			},
			{
				defects: defect.Set{membership.SharedPoll},
				message: `logged \d\d+ errors since its last heartbeat.*unknown subtopology`,
			},
			{
				defects: defect.Set{membership.LatchPrologue, membership.SharedPoll},
				message: stuckMember + `.*; it logged .*unknown subtopology "1" \(once\)`,
			},
		},
	})
}

// TestMembershipPanicIn needs no fault point in the component, and no cause.
func TestMembershipPanicIn(t *testing.T) {
	functions := []string{
		"membership.(*membershipManager).prepare",
		"membership.(*membershipManager).revokeAndAssign",
		"membership.(*membershipManager).onHeartbeat",
	}
	var options []sim.Option
	for _, pattern := range functions {
		options = append(options, sim.PanicIn(pattern))
	}
	check(t, property{
		body:      groupScenario{types: allGroupTypes, throws: functions}.run,
		options:   options,
		mustReach: functions,
		catches: []symptom{{
			defects: defect.Set{membership.LatchPrologue}, seed: "latch-prologue-panic-in",
			message: stuckMember + `.*; it logged .*prepare`,
		}},
	})
}
