package deep

import "sync"

var inputBugs = []Bug{
	{Name: "handshake", Kind: Inputs, Program: handshake},
	{Name: "session", Kind: Inputs, Program: session},
	{Name: "undo-stack", Kind: Inputs, SetAside: true, Program: undoStack},
}

type negotiation struct {
	mu    sync.Mutex
	stage int
}

// handshake races only after eight messages of six kinds have come in order.
func handshake(t T, fixed bool) {
	expected := []int{3, 1, 4, 1, 5, 2, 0, 3}
	n := new(negotiation)
	var wg sync.WaitGroup
	for range expected {
		message := t.Draw(6)
		wg.Go(func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			if n.stage >= 0 && message == expected[n.stage] {
				n.stage++
			} else {
				n.stage = -1
			}
		})
		wg.Wait()
	}
	if n.stage == len(expected) {
		addTwice(t, fixed)
	}
}

const (
	opConnect = iota
	opLogin
	opBegin
	opWrite
	opPrepare
	opDrop
	opResume
	numSessionOps
)

type transaction struct{ connected, known, open, dirty, prepared, orphaned, resumed bool }

// apply forgets the whole session at any call that is out of turn.
func (x *transaction) apply(op int) {
	switch {
	case op == opConnect && !x.connected:
		x.connected = true
	case op == opLogin && x.connected && !x.known:
		x.known = true
	case op == opBegin && x.known && !x.open:
		x.open = true
	case op == opWrite && x.open && !x.dirty:
		x.dirty = true
	case op == opPrepare && x.dirty && !x.prepared:
		x.prepared = true
	case op == opDrop && x.prepared && !x.orphaned:
		x.connected, x.orphaned = false, true
	case op == opResume && x.orphaned && x.connected:
		x.resumed = true
	default:
		*x = transaction{}
	}
}

// session draws its calls beforehand. It races when a prepared transaction is resumed on a new connection.
func session(t T, fixed bool) {
	ops := make([]int, 12)
	for i := range ops {
		ops[i] = t.Draw(numSessionOps)
	}
	machine := []*transaction{{}}
	for _, op := range ops {
		if machine[0].apply(op); machine[0].resumed {
			addTwice(t, fixed)
			return
		}
	}
}

// undoStack spills to a second goroutine once nine edits of alternating kinds have not been merged or undone.
func undoStack(t T, fixed bool) {
	const insert, remove, kinds, spillAt = 2, 4, 6, 9
	history := &struct{ edits []int }{}
	for range 14 {
		edit, n := t.Draw(kinds), len(history.edits)
		switch {
		case edit != insert && edit != remove:
			history.edits = nil
		case n == 0 || history.edits[n-1] != edit:
			history.edits = append(history.edits, edit)
		}
		if len(history.edits) == spillAt {
			addTwice(t, fixed)
			return
		}
	}
}
