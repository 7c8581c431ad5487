package linear

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

// The judges take short cuts. These tests hold each to a search that takes none.

// naive tries every order, and lets each call that is not sure be left out.
func naive[Q question](calls []call[Q], state string, apply func(string, call[Q]) (string, bool)) bool {
	if !slices.ContainsFunc(calls, func(c call[Q]) bool { return c.sure }) {
		return true
	}
	for i, c := range calls {
		if slices.ContainsFunc(calls, func(first call[Q]) bool { return first.sure && first.end.Order < c.begin.Order }) {
			continue
		}
		if next, ok := apply(state, c); ok && naive(slices.Concat(calls[:i], calls[i+1:]), next, apply) {
			return true
		}
	}
	return false
}

// randomCalls returns a few that overlap. A quarter get no answer.
func randomCalls[Q question](r *rand.Rand, ask func(answered bool) Q) (calls []call[Q]) {
	var open []int
	moment := func(order int) trace.Moment { return trace.Moment{Order: order, Time: time.Duration(order)} }
	for order, left := 1, 2+r.IntN(6); left+len(open) > 0; order++ {
		if left > 0 && (len(open) == 0 || r.IntN(5) < 2) {
			c := call[Q]{begin: moment(order), answered: r.IntN(4) > 0}
			c.asked = ask(c.answered)
			c.sure, left = c.answered, left-1
			open, calls = append(open, len(calls)), append(calls, c)
			continue
		}
		i := r.IntN(len(open))
		calls[open[i]].end = moment(order)
		open = slices.Delete(open, i, i+1)
	}
	return calls
}

func agreesWithNaive[Q question](t *testing.T, judge func([]call[Q], *budget) verdict,
	ask func(r *rand.Rand, answered bool) Q, apply func(string, call[Q]) (string, bool)) {
	r, h, counts := rand.New(rand.NewPCG(1, 2)), recorder[Q]{judge: judge}, map[bool]int{}
	for range 20_000 {
		calls := randomCalls(r, func(answered bool) Q { return ask(r, answered) })
		isLegal := naive(calls, "", apply)
		counts[isLegal]++
		if want := map[bool]verdict{true: legal, false: illegal}[isLegal]; h.decide(calls, new(fullBudget)) != want {
			t.Fatalf("legal is %v for %+v", isLegal, calls)
		}
		if isLegal { // and doubt must keep it so, or blame would name innocent calls
			for i := range calls {
				calls[i].sure = calls[i].sure && r.IntN(2) == 0
			}
			if h.decide(calls, new(fullBudget)) != legal {
				t.Fatalf("doubt makes this illegal: %+v", calls)
			}
		}
	}
	require.Greater(t, min(counts[true], counts[false]), 1000)
}

func letter(r *rand.Rand, of string) string { return strings.TrimSpace(string(of[r.IntN(len(of))])) }

func TestKVAgreesWithNaive(t *testing.T) {
	agreesWithNaive(t, judgeKey, func(r *rand.Rand, answered bool) access {
		a := access{kind: accessKind(r.IntN(3)), old: letter(r, "  abc"), value: letter(r, " abcd")}
		a.refused = a.kind == swap && answered && r.IntN(2) == 0
		return a
	}, func(state string, c call[access]) (string, bool) {
		switch a := c.asked; {
		case a.kind == put:
			return a.value, true
		case a.kind == get:
			return state, state == a.value
		case state == a.old:
			return a.value, !a.refused
		default:
			return state, a.refused
		}
	})
}

func TestLogAgreesWithNaive(t *testing.T) {
	agreesWithNaive(t, judgeLog, func(r *rand.Rand, _ bool) logCall {
		if r.IntN(3) > 0 {
			return logCall{appends: true, entry: letter(r, "aabc")}
		}
		return logCall{from: r.IntN(3), entries: strings.Split(letter(r, " ab")+letter(r, "  ab"), "")}
	}, func(state string, c call[logCall]) (string, bool) {
		q := c.asked
		return state + q.entry, q.appends || state[min(q.from, len(state)):] == strings.Join(q.entries, "")
	})
}

func TestQueueAgreesWithNaive(t *testing.T) {
	agreesWithNaive(t, judgeQueue, func(r *rand.Rand, answered bool) queueCall {
		if r.IntN(2) == 0 {
			return queueCall{enqueues: true, value: letter(r, "abc")}
		}
		value := letter(r, " ab")
		return queueCall{value: value, took: answered && value != "", empty: answered && value == ""}
	}, func(state string, c call[queueCall]) (string, bool) {
		if c.asked.enqueues {
			return state + c.asked.value, true
		}
		front := min(len(state), 1)
		return state[front:], !c.sure || state[:front] == c.asked.value
	})
}

func TestLeaseAgreesWithNaive(t *testing.T) {
	const ttl = 9
	judge := func(calls []call[lockCall], b *budget) verdict { return judgeLock(calls, ttl, b) }
	agreesWithNaive(t, judge, func(r *rand.Rand, _ bool) lockCall {
		return lockCall{owner: letter(r, "ab"), releases: r.IntN(3) == 0, acquired: r.IntN(5) > 0}
	}, func(state string, c call[lockCall]) (string, bool) {
		q, owner, until, now := c.asked, "-", 0, 0
		_, _ = fmt.Sscan(state, &owner, &until, &now)
		switch {
		case !q.releases && (!q.acquired || !c.sure):
			return state, true
		case q.releases && owner == q.owner:
			owner, until = "-", 0
		case q.releases:
		case owner == q.owner:
			until = max(until, c.begin.Order+ttl)
		default:
			owner, until, now = q.owner, c.begin.Order+ttl, max(now, until)
		}
		return fmt.Sprintln(owner, until, now), !c.sure || now <= c.end.Order
	})
}
