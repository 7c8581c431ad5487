package properties

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/membership"
	"github.com/racelab/racelab/sim/probe"
)

const (
	// groupSilence allows for a request that times out, finding the coordinator
	// again and the wait for the next heartbeat.
	groupSilence = 3 * groupHeartbeat
	// groupReapDelay allows for the errors that a turn of the loop may log.
	groupReapDelay = groupHeartbeat / 2
	// groupRecovery allows for a call and a session to time out, and two rounds
	// of revoking and assigning.
	groupRecovery = 12 * time.Second

	unknownSubtopologyCause = "unknown subtopology"
	unknownStatusCause      = "unknown streams status code"
)

// onAssigned checks that a partition never has two unfenced owners.
func (w *groupWorld) onAssigned(app *groupApp, partitions []membership.Partition) {
	w.t.Logf("%s is assigned %v", app.name, partitions)
	for _, p := range partitions {
		for _, other := range w.apps {
			switch {
			case !slices.Contains(other.owned, p):
			case other == app:
				w.t.Fatalf("%s is assigned %v, which it owns already", app.name, p)
			case w.kind == membership.Share:
			case w.unfenced(app) && w.unfenced(other):
				w.t.Fatalf("%v has two unfenced owners, %s and %s", p, other.name, app.name)
			default:
				probe.Sometimes("membership: partition taken from a fenced owner", true)
			}
		}
	}
	app.owned = append(app.owned, partitions...)
}

// onRevoked checks that the next owner will start where this one stopped.
func (w *groupWorld) onRevoked(app *groupApp, p membership.Partition, position int64) {
	w.onLost(app, p)
	committed, _ := w.broker.Committed(groupName, p.Topic, p.Index)
	if w.kind != membership.Share && committed != position && w.unfenced(app) {
		w.t.Fatalf("%s hands over %v at offset %d, but %d is committed", app.name, p, position, committed)
	}
}

// onCommit checks that no member overwrites the offset of a partition's next
// owner. The coordinator looks only at the epoch, and would let it.
func (w *groupWorld) onCommit(req *kmsg.OffsetCommitRequest) {
	for _, m := range w.broker.GroupMembers(groupName) {
		if m.ID != req.MemberID || m.Epoch != req.Generation {
			continue
		}
		held := slices.Concat(m.Assigned, m.Revoking)
		for _, topic := range req.Topics {
			for _, offset := range topic.Partitions {
				p := membership.Partition{Topic: topic.Topic, Index: offset.Partition}
				if !slices.ContainsFunc(held, func(u broker.Unit) bool { return groupPartition(u) == p }) {
					w.t.Fatalf("%s commits %v after handing it over", w.app(m.ID).name, p)
				}
			}
		}
	}
}

func (w *groupWorld) onLost(app *groupApp, partitions ...membership.Partition) {
	w.t.Logf("%s gives up %v", app.name, partitions)
	for _, p := range partitions {
		i := slices.Index(app.owned, p)
		if i < 0 {
			w.t.Fatalf("%s gives up %v, which it does not own", app.name, p)
		}
		app.owned = slices.Delete(app.owned, i, i+1)
	}
}

func (w *groupWorld) unfenced(app *groupApp) bool {
	return slices.ContainsFunc(w.broker.GroupMembers(groupName), func(m broker.MemberInfo) bool { return w.app(m.ID) == app })
}

// onError checks that a throw in a response callback names its request.
func (w *groupWorld) onError(app *groupApp, e groupError) {
	if !slices.Contains(app.errors, e.cause) {
		w.t.Logf("%s logs: %s", app.name, strings.TrimSpace(e.message+": "+e.cause+" "+e.header))
	}
	app.errors = append(app.errors, e.cause)

	var request kmsg.Key
	switch {
	case strings.Contains(e.cause, unknownSubtopologyCause):
		probe.Sometimes("membership: unknown subtopology logged", true)
		return
	case strings.Contains(e.cause, unknownStatusCause):
		probe.Sometimes("membership: unknown status code logged", true)
		request = kmsg.StreamsGroupHeartbeat
	case !slices.ContainsFunc(w.throws, func(name string) bool { return strings.Contains(e.cause, name) }):
		w.t.Fatalf("%s logs an error that nothing explains: %s: %s", app.name, e.message, e.cause)
	case strings.Contains(e.cause, "commit callback") && w.kind != membership.Share && len(app.owned) > 0:
		request = kmsg.OffsetCommit
	default:
		return
	}
	if e.key != request || !strings.HasPrefix(e.header, request.Name()+" ") {
		w.t.Fatalf("%s logs %q with API key %d and header %q, but the request was %s", app.name, e.cause, e.key, e.header, request.Name())
	}
}

// onHeartbeat checks that an unknown status code is logged. A member has read
// one for certain when it uses an epoch that was never sent without it.
func (w *groupWorld) onHeartbeat(app *groupApp, beat groupBeat) {
	app.heardAt, app.errorsAtLastBeat = time.Now(), len(app.errors)
	if read := app.tainted; beat.epoch == read.nextEpoch && beat.epoch > app.cleanEpoch {
		ignored := !reflect.DeepEqual(beat.claimed, read.assigned)
		if ignored && countCauses(app.errors[read.errorsBefore:], unknownStatusCause) == 0 {
			w.t.Fatalf("%s heartbeats at epoch %d but ignored that epoch's assignment, and logged nothing: the response had status code %d",
				app.name, beat.epoch, groupUnknownStatus)
		}
	}
	if !beat.unknownStatus {
		app.cleanEpoch = max(app.cleanEpoch, beat.nextEpoch)
	} else if beat.nextEpoch > app.tainted.nextEpoch {
		beat.errorsBefore = len(app.errors)
		app.tainted = beat
	}
}

func (w *groupWorld) onReturn(app *groupApp, call *groupCall, err error) {
	app.calls = slices.DeleteFunc(app.calls, func(c *groupCall) bool { return c == call })
	timedOut := errors.Is(err, membership.ErrTimeout)
	broken := countCauses(app.errors[app.errorsAtLastBeat:], unknownSubtopologyCause) > 0
	probe.Sometimes("membership: event reaped while a manager is broken", timedOut && broken)
	switch {
	case timedOut && time.Now().Before(call.deadline):
		w.t.Fatalf("%s's %s timed out early", app.name, call.name)
	case err != nil && !timedOut && !errors.Is(err, membership.ErrNotOwner) && !errors.Is(err, membership.ErrClosed):
		w.t.Fatalf("%s's %s failed: %v", app.name, call.name, err)
	case call.name != "Close":
	case len(app.owned) > 0:
		w.t.Fatalf("%s has closed, and still owns %v", app.name, app.owned)
	case err == nil && !app.everCut && w.unfenced(app):
		w.t.Fatalf("%s has closed cleanly, and is still in the group", app.name)
	}
}

// requireResponsive checks that nothing stops a member's heartbeats or reaping.
func (w *groupWorld) requireResponsive() {
	now := time.Now()
	for _, app := range w.apps {
		if !app.gone && !app.cut && now.Sub(app.heardAt) > groupSilence {
			w.t.Fatalf("%s has sent no heartbeat for %v%s", app.name, groupSilence, app.recentErrors())
		}
		if len(app.calls) > 0 && now.Sub(app.calls[0].deadline) > groupReapDelay {
			w.t.Fatalf("%s has not reaped its expired %s%s", app.name, app.calls[0].name, app.recentErrors())
		}
	}
}

func (app *groupApp) recentErrors() string {
	recent := app.errors[app.errorsAtLastBeat:]
	if len(recent) == 0 {
		return ""
	}
	return fmt.Sprintf("; it has logged %d errors since its last heartbeat, the latest: %s", len(recent), recent[len(recent)-1])
}

// requireGoal checks that the group recovers in time, and has logged each throw.
func (w *groupWorld) requireGoal() {
	var laggard *groupApp
	var reached bool
	w.observe(groupRecovery, func() bool {
		laggard, reached = w.laggard()
		return reached
	})
	w.catchUp()
	if !reached {
		w.t.Fatal(w.explainLag(laggard))
	}
	if unlogged := w.unlogged(); unlogged != "" && !w.onlyHandOvers {
		w.t.Fatal(unlogged)
	}
}

// laggard reports whether the goal is reached, and if not, who is most to blame.
// That may be nobody, when the coordinator itself is behind.
func (w *groupWorld) laggard() (app *groupApp, reached bool) {
	members, live := w.broker.GroupMembers(groupName), w.live()
	// Until then, the targets are not the final ones.
	complete := len(members) == len(live) && !slices.ContainsFunc(members, func(m broker.MemberInfo) bool { return w.app(m.ID).gone })
	if w.onlyHandOvers {
		for _, app := range live {
			if waiter, _ := w.waitingFor(app, members); waiter != nil {
				return app, false
			}
		}
		return nil, complete
	}
	if i := slices.IndexFunc(live, (*groupApp).reconciling); i >= 0 {
		return live[i], false
	}
	covered := make(map[membership.Partition]bool)
	for _, m := range members {
		app := w.app(m.ID)
		missing := func(u broker.Unit) bool { return !slices.Contains(app.owned, groupPartition(u)) }
		if len(app.owned) != len(m.Target) || slices.ContainsFunc(m.Target, missing) || len(m.Revoking) > 0 {
			return app, false
		}
		for _, p := range app.owned {
			covered[p] = true
		}
	}
	calling := slices.ContainsFunc(w.apps, func(app *groupApp) bool { return len(app.calls) > 0 })
	return nil, complete && !calling && (len(live) == 0 || len(covered) == int(w.partitions))
}

// waitingFor finds a member whose target has a partition that holder owns.
func (w *groupWorld) waitingFor(holder *groupApp, members []broker.MemberInfo) (*groupApp, membership.Partition) {
	for _, m := range members {
		for _, u := range m.Target {
			if p := groupPartition(u); w.kind != membership.Share && slices.Contains(holder.owned, p) && w.app(m.ID) != holder {
				return w.app(m.ID), p
			}
		}
	}
	return nil, membership.Partition{}
}

func groupPartition(u broker.Unit) membership.Partition {
	switch u.Source {
	case "0":
		u.Source = "orders"
	case "1":
		u.Source = "refunds"
	}
	return membership.Partition{Topic: u.Source, Index: u.Index}
}

func (w *groupWorld) explainLag(app *groupApp) string {
	members := w.broker.GroupMembers(groupName)
	if app == nil || !app.reconciling() || !w.unfenced(app) {
		var owners []string
		for _, app := range w.live() {
			owners = append(owners, fmt.Sprint(app.name, app.owned))
		}
		return fmt.Sprintf("the group is off target %v after the faults stopped: the members own %v, and the coordinator has %+v",
			groupRecovery, owners, members)
	}
	facts := []string{fmt.Sprintf("%s is still reconciling %v after the faults stopped, yet it heartbeats, so it is never fenced", app.name, groupRecovery)}
	if waiter, p := w.waitingFor(app, members); waiter != nil {
		facts = append(facts, fmt.Sprintf("%s waits for %v, which it holds", waiter.name, p))
	}
	var logged []string
	for _, cause := range slices.Compact(slices.Sorted(slices.Values(app.errors))) {
		logged = append(logged, fmt.Sprintf("%s (%s)", cause, groupTimes(countCauses(app.errors, cause))))
	}
	if len(logged) > 0 {
		facts = append(facts, "it logged "+strings.Join(logged, ", "))
	}
	if unlogged := w.unlogged(); unlogged != "" {
		facts = append(facts, unlogged)
	}
	return strings.Join(facts, "; ")
}

// unlogged names an injected throw that no member logged, if there is one.
func (w *groupWorld) unlogged() string {
	for _, name := range w.throws {
		missing := w.t.Faults(name)
		for _, app := range w.apps {
			missing -= countCauses(app.errors, name)
		}
		if missing > 0 {
			return fmt.Sprintf("nobody logged %s (%s)", name, groupTimes(missing))
		}
	}
	return ""
}

func countCauses(causes []string, text string) (n int) {
	for _, cause := range causes {
		if strings.Contains(cause, text) {
			n++
		}
	}
	return n
}

func groupTimes(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}
