package linear

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/racelab/racelab/sim"
)

// Queue records what clients ask of a first-in, first-out queue that starts empty. Nothing acknowledged
// may be lost, repeated or reordered. End the test by dequeuing until it is empty, so that a loss shows.
type Queue struct{ recorder[queueCall] }

// NewQueue returns an empty history.
func NewQueue(t *sim.T) *Queue {
	h := new(Queue)
	h.begin("the queue", judgeQueue)
	return h
}

// Enqueue records do, which adds a value at the back.
func (h *Queue) Enqueue(value string, do func() error) error {
	return h.record("", queueCall{enqueues: true, value: value}, func(*queueCall) error { return do() })
}

// Dequeue records do, which takes the value at the front, or reports false if there is none.
// If it returns an error, it may have taken a value.
func (h *Queue) Dequeue(do func() (string, bool, error)) (value string, ok bool, err error) {
	err = h.record("", queueCall{}, func(c *queueCall) error {
		value, ok, err = do()
		c.value, c.took, c.empty = value, ok && err == nil, !ok && err == nil
		return err
	})
	return value, ok, err
}

type queueCall struct {
	enqueues, took, empty bool
	value                 string
}

func (c queueCall) likeness() string { call, _ := c.describe(); return call }

func (c queueCall) writes() bool { return !c.empty }

func (c queueCall) describe() (call, result string) {
	switch {
	case c.enqueues:
		return fmt.Sprintf("Enqueue(%q)", c.value), ""
	case c.took:
		return "Dequeue()", fmt.Sprintf("= %q", c.value)
	}
	return "Dequeue()", "finds it empty"
}

// An item is a value that some call dequeued.
type item struct {
	mark               rune
	enqueues, dequeues int
	taken              *call[queueCall]
}

func (it *item) unique() bool { return it != nil && it.enqueues == 1 && it.dequeues == 1 }

// A line is the state of a queue.
type line struct {
	marks   string // one for each value. Those that no call dequeued share unseenMark
	unseen  int    // how many of those there have ever been
	uniques int    // the same for the values that were enqueued and dequeued once; to be found empty counts as one
}

const (
	unseenMark = '?'
	firstMark  = 0x10000
)

func judgeQueue(calls []call[queueCall], b *budget) verdict {
	calls = withoutDoubtedValues(calls)
	items := map[string]*item{}
	var marked []*item
	var due []int   // when each unique value had been dequeued, or the queue found empty
	var blind []int // when each dequeue began that may have taken anything
	for i, c := range calls {
		if q := c.asked; q.took {
			if items[q.value] == nil {
				items[q.value] = &item{mark: firstMark + rune(len(marked)), taken: &calls[i]}
				marked = append(marked, items[q.value])
			}
			items[q.value].dequeues++
		} else if q.empty {
			due = append(due, c.end.Order)
		} else if !q.enqueues {
			blind = append(blind, c.begin.Order)
		}
	}
	for _, c := range calls {
		if it := items[c.asked.value]; c.asked.enqueues && it != nil {
			it.enqueues++
		}
	}
	for _, it := range marked {
		if it.unique() {
			due = append(due, it.taken.end.Order)
		}
	}
	slices.Sort(due)
	// isTurn refuses at once a value that cannot leave before a moment, while one that has left by then has yet to join.
	isTurn := func(l line, leaves int) bool {
		ahead := l.uniques
		for _, mark := range l.marks {
			if mark != unseenMark && marked[mark-firstMark].unique() && marked[mark-firstMark].taken.end.Order > leaves {
				ahead--
			}
		}
		return ahead >= sort.SearchInts(due, leaves)
	}
	blind = append(blind, math.MaxInt)

	var ops []operation[line]
	for _, c := range calls {
		q, sure, it := c.asked, c.sure, items[c.asked.value]
		if q.enqueues && !sure && it == nil {
			continue
		}
		o := operationOf(&c, func(l line) (line, bool) {
			*b -= budget(len(l.marks) / 16)
			front, size := utf8.DecodeRuneInString(l.marks)
			rest, joined := l, l
			rest.marks = l.marks[size:]
			switch {
			case q.enqueues && it == nil:
				joined.marks, joined.unseen = l.marks+string(unseenMark), l.unseen+1
				return joined, isTurn(l, blind[min(l.unseen, len(blind)-1)])
			case q.enqueues && it.unique():
				joined.marks, joined.uniques = l.marks+string(it.mark), l.uniques+1
				return joined, isTurn(l, it.taken.begin.Order)
			case q.enqueues:
				joined.marks += string(it.mark)
				return joined, true
			case !sure:
				return rest, front < firstMark || !marked[front-firstMark].unique()
			case q.took:
				return rest, front == it.mark
			}
			joined.uniques++
			return joined, l.marks == ""
		})
		if q.enqueues && it.unique() {
			o.dueBy(it.taken.end.Order)
		}
		ops = append(ops, o)
	}
	return decide(line{}, ops, b)
}

// withoutDoubtedValues drops each dequeue whose value is doubted, and every other call on that value.
// What is left of a legal history is legal, and such a dequeue could otherwise explain any loss.
func withoutDoubtedValues(calls []call[queueCall]) []call[queueCall] {
	doubted := map[string]bool{}
	for _, c := range calls {
		if c.asked.took && !c.sure {
			doubted[c.asked.value] = true
		}
	}
	return slices.DeleteFunc(calls, func(c call[queueCall]) bool { return (c.asked.enqueues || c.asked.took) && doubted[c.asked.value] })
}
