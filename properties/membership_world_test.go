package properties

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/membership"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

const (
	groupBroker      = "broker"
	groupName        = "billing"
	groupMaxMembers  = 4
	groupHeartbeat   = time.Second
	groupSession     = 4 * time.Second
	groupCallTimeout = 1500 * time.Millisecond
	// groupLogTime is what writing an error takes. It lets time pass while a loop
	// spins, so that the heartbeats and the reaping that it skips fall due.
	groupLogTime       = 20 * time.Millisecond
	groupUnknownStatus = 42
)

// A groupWorld is a broker and its group's members, each on a node. They report
// what they see as closures, which the test's goroutine runs in order. So the
// world needs no lock, and a crash cannot leave one held.
type groupWorld struct {
	groupScenario
	t          *sim.T
	kind       membership.GroupType
	partitions int32
	defects    defect.Set
	network    *simnet.Network
	broker     *broker.Broker

	reports           chan func()
	sendUnknownStatus atomic.Bool

	apps         []*groupApp
	healAt       time.Time // zero while the network is whole
	commitsBegun int
}

// A groupApp is what the test knows of one member's application.
type groupApp struct {
	name     string
	node     *sim.Node
	commands chan func(*membership.Member)
	member   *membership.Member // nil until its node has started
	upgraded bool
	gone     bool // it has crashed or been told to leave
	cut      bool // its link is down
	everCut  bool

	owned []membership.Partition
	calls []*groupCall

	heardAt          time.Time // its last heartbeat, or when it could first send one
	errors           []string  // the causes that it has logged
	errorsAtLastBeat int
	cleanEpoch       int32 // the highest sent to it without the unknown status
	tainted          groupBeat
}

type groupCall struct {
	name     string
	deadline time.Time
}

// A groupBeat is one heartbeat and its response, as the broker saw them.
type groupBeat struct {
	memberID          string
	epoch, nextEpoch  int32
	claimed, assigned []kmsg.TaskIDs
	unknownStatus     bool
	errorsBefore      int
}

func newGroupWorld(t *sim.T, sc groupScenario, kind membership.GroupType, partitions int32, defects defect.Set) *groupWorld {
	w := &groupWorld{groupScenario: sc, t: t, kind: kind, partitions: partitions, defects: defects, reports: make(chan func(), 64)}
	w.network = newNetwork(t, simnet.Latency(5*time.Millisecond, 40*time.Millisecond))
	w.broker = serveBroker(t, groupBroker, broker.Config{
		Topics:    map[string]int32{"orders": partitions, "refunds": 3},
		Groups:    broker.GroupConfig{HeartbeatInterval: groupHeartbeat, SessionTimeout: groupSession},
		Intercept: w.intercept,
	})
	return w
}

// intercept reports heartbeats and commits. It can also make the broker a newer
// one, whose streams responses hold a status code that no member knows.
func (w *groupWorld) intercept(ctx context.Context, request kmsg.Request, next broker.Handler) (kmsg.Response, error) {
	response, err := next(ctx, request)
	var beat groupBeat
	switch req := request.(type) {
	case *kmsg.ConsumerGroupHeartbeatRequest:
		beat.memberID = req.MemberID
	case *kmsg.ShareGroupHeartbeatRequest:
		beat.memberID = req.MemberID
	case *kmsg.StreamsGroupHeartbeatRequest:
		resp := response.(*kmsg.StreamsGroupHeartbeatResponse)
		beat = groupBeat{
			memberID: req.MemberID, epoch: req.MemberEpoch, nextEpoch: resp.MemberEpoch,
			claimed: req.ActiveTasks, assigned: resp.ActiveTasks, unknownStatus: w.sendUnknownStatus.Load(),
		}
		if beat.unknownStatus {
			resp.Status = append(resp.Status, kmsg.StreamsGroupHeartbeatResponseStatus{StatusCode: groupUnknownStatus})
		}
	case *kmsg.OffsetCommitRequest:
		w.reports <- func() { w.onCommit(req) }
		return response, err
	default:
		return response, err
	}
	w.reports <- func() { w.onHeartbeat(w.app(beat.memberID), beat) }
	return response, err
}

func (w *groupWorld) join(upgraded bool) {
	app := &groupApp{
		name: fmt.Sprint("m", len(w.apps)+1), upgraded: upgraded, heardAt: time.Now(),
		commands: make(chan func(*membership.Member), 8),
	}
	w.apps = append(w.apps, app)
	listener := &groupListener{w: w, app: app, base: 1000 * int64(len(w.apps)), tenures: make(map[membership.Partition]int64)}
	cfg := membership.Config{
		Bootstrap: groupBroker + ":9092", ClientID: app.name, Group: groupName, Type: w.kind,
		Topics:   []string{"orders"},
		Topology: membership.Topology{Sources: map[string]string{"0": "orders"}},
		Listener: listener, Logger: slog.New(listener), RequestTimeout: groupHeartbeat, Defects: w.defects,
	}
	if upgraded {
		cfg.Topology.Epoch, cfg.Topology.Sources["1"] = 1, "refunds"
	}
	app.node = w.t.Node(app.name, func() {
		member, err := membership.Join(cfg)
		require.NoError(w.t, err)
		w.reports <- func() { app.member = member }
		for command := range app.commands {
			go command(member)
		}
	})
	w.call(app, "AwaitStable", (*membership.Member).AwaitStable)
}

// call has app's node call one of its member's methods.
func (w *groupWorld) call(app *groupApp, name string, method func(*membership.Member, time.Duration) error) {
	call := &groupCall{name, time.Now().Add(groupCallTimeout)}
	app.calls = append(app.calls, call)
	app.commands <- func(member *membership.Member) {
		err := method(member, groupCallTimeout)
		w.reports <- func() { w.onReturn(app, call, err) }
	}
}

func (w *groupWorld) healAfter(app *groupApp, d time.Duration) {
	app.cut, app.everCut = true, true
	if at := time.Now().Add(d); at.After(w.healAt) {
		w.healAt = at
	}
}

func (w *groupWorld) heal() {
	w.network.Heal()
	w.healAt = time.Time{}
	for _, app := range w.apps {
		if app.cut {
			app.cut, app.heardAt = false, time.Now()
		}
	}
}

// observe handles reports for d, or until done, if given, holds.
func (w *groupWorld) observe(d time.Duration, done func() bool) {
	end := time.Now().Add(d)
	if !w.healAt.IsZero() && !w.healAt.After(end) {
		if w.handleReports(w.healAt, done) {
			return
		}
		w.heal()
	}
	w.handleReports(end, done)
}

func (w *groupWorld) handleReports(until time.Time, done func() bool) (isDone bool) {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	for done == nil || !done() {
		select {
		case report := <-w.reports:
			report()
			w.requireResponsive()
		case <-timer.C:
			return done != nil && done()
		}
	}
	return true
}

// catchUp handles every report of the present instant.
func (w *groupWorld) catchUp() {
	for w.t.Settle(); len(w.reports) > 0; w.t.Settle() {
		(<-w.reports)()
	}
}

func (w *groupWorld) live() []*groupApp {
	return slices.DeleteFunc(slices.Clone(w.apps), func(app *groupApp) bool { return app.gone })
}

func (w *groupWorld) app(memberID string) *groupApp {
	name, _, _ := strings.Cut(memberID, "-")
	return w.apps[slices.IndexFunc(w.apps, func(app *groupApp) bool { return app.name == name })]
}

func (app *groupApp) reconciling() bool {
	return app.member != nil && app.member.Status().Reconciling
}

// groupListener is a member's Listener and log handler. It runs on the member's
// node. Each time that it owns a partition, it has a position of its own in it.
type groupListener struct {
	w       *groupWorld
	app     *groupApp
	base    int64
	tenures map[membership.Partition]int64
}

func (l *groupListener) Position(p membership.Partition) int64 {
	l.w.reports <- func() { l.w.commitsBegun++ }
	return l.base + l.tenures[p]
}

func (l *groupListener) Assigned(partitions []membership.Partition) {
	for _, p := range partitions {
		l.tenures[p]++
	}
	l.w.reports <- func() { l.w.onAssigned(l.app, partitions) }
}

func (l *groupListener) Revoked(partitions []membership.Partition) {
	for _, p := range partitions {
		position := l.base + l.tenures[p]
		l.w.reports <- func() { l.w.onRevoked(l.app, p, position) }
	}
}

func (l *groupListener) Lost(partitions []membership.Partition) {
	l.w.reports <- func() { l.w.onLost(l.app, partitions...) }
}

func (l *groupListener) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError
}

func (l *groupListener) Handle(_ context.Context, record slog.Record) error {
	entry := groupError{message: record.Message}
	record.Attrs(func(attr slog.Attr) bool {
		switch attr.Key {
		case "err":
			entry.cause = attr.Value.Any().(error).Error()
		case "api_key":
			entry.key = kmsg.Key(attr.Value.Int64())
		case "header":
			entry.header = attr.Value.String()
		}
		return true
	})
	l.w.reports <- func() { l.w.onError(l.app, entry) }
	time.Sleep(groupLogTime)
	return nil
}

func (l *groupListener) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l *groupListener) WithGroup(string) slog.Handler      { return l }

type groupError struct {
	message, cause, header string
	key                    kmsg.Key
}
