package membership

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim/probe"
)

// A plan takes the member from what it owns to one target.
type plan struct {
	session        int
	target         assignment
	revoked, added []Partition
	offsets        []kmsg.OffsetCommitRequestTopic
}

// maybeReconcile starts a reconciliation, unless one is in progress or none is
// needed. One that panics is dropped, and a later poll starts over.
func (m *membershipManager) maybeReconcile(now time.Time) time.Time {
	if m.reconciling || slices.Equal(m.owned, m.target) {
		return time.Time{}
	}
	if ok, retryAt := m.protocol.resolve(m.target, now); !ok {
		return retryAt
	}
	m.reconciling = true

	var p plan
	m.unlatchOnPanic(LatchPrologue, func() { p = m.prepare() })
	m.pursued = p.target
	m.commits.commit(p.offsets, now.Add(m.cfg.RebalanceTimeout), func(err error) {
		m.unlatchOnPanic(LatchCallback, func() { m.revokeAndAssign(p, err) })
		m.endReconciliation()
	})
	return now // the managers before this one have a commit or an acknowledgement to send
}

// unlatchOnPanic ends the reconciliation if step panics. The panic goes on, for
// the loop to log. The defect named is the one that omits this.
func (m *membershipManager) unlatchOnPanic(omittedBy defect.Name, step func()) {
	returned := false
	defer func() {
		if !returned && !m.cfg.Defects.Has(omittedBy) {
			m.endReconciliation()
		}
	}()
	step()
	returned = true
}

// endReconciliation clears the flag. The next heartbeat acknowledges whatever
// the member no longer claims.
func (m *membershipManager) endReconciliation() {
	m.reconciling, m.pursued = false, nil
	m.fetching.pauseOnly(nil)
}

func (m *membershipManager) prepare() plan {
	if name := faultInPreparation[m.cfg.Type]; probe.Fault(name) {
		panic(injected(name))
	}
	// Giving up comes first, on its own. The coordinator waits for it before it
	// takes back a task that this member can never start.
	target := m.target
	if kept := m.owned.within(target); len(kept) < len(m.owned) {
		target = kept
	}
	revoked := m.partitions(m.owned.minus(target))
	m.fetching.pauseOnly(m.fetching.among(revoked)) // the application may drop one in between
	return plan{
		session: m.session,
		target:  target,
		revoked: revoked,
		added:   m.partitions(target.minus(m.owned)),
		offsets: m.positions(),
	}
}

// revokeAndAssign is the callback of the commit that precedes each hand-over.
func (m *membershipManager) revokeAndAssign(p plan, commitErr error) {
	if p.session != m.session {
		return // fenced meanwhile, so the plan is for partitions that are gone
	}
	if commitErr != nil {
		m.cfg.Logger.Warn("auto-commit failed; reconciling without it", "cause", commitErr, "err", commitErr)
	}
	if name := faultInCallback[m.cfg.Type]; probe.Fault(name) {
		panic(injected(name))
	}
	if len(p.revoked) > 0 {
		m.cfg.Listener.Revoked(p.revoked)
		m.fetching.remove(p.revoked)
		m.owned = m.owned.within(p.target)
	}
	if len(p.added) > 0 {
		m.cfg.Listener.Assigned(p.added)
		m.fetching.add(p.added)
	}
	m.owned = p.target
}
