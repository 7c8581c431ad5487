package linear

import (
	"fmt"
	"slices"

	"github.com/racelab/racelab/sim"
)

// KV records what clients ask of a store whose keys start as "", and checks it when the body ends.
// To delete a key is to put "".
type KV struct{ recorder[access] }

// NewKV returns an empty history.
func NewKV(t *sim.T) *KV {
	h := new(KV)
	h.begin("the empty key", judgeKey)
	return h
}

// Put records do, which sets a key. If it returns an error, or never
// returns, it may take effect at any later time, or never.
func (h *KV) Put(key, value string, do func() error) error {
	return h.record(key, access{kind: put, key: key, value: value}, func(*access) error { return do() })
}

// Get records do, which reads a key. If it returns an error it says nothing.
func (h *KV) Get(key string, do func() (string, error)) (value string, err error) {
	err = h.record(key, access{kind: get, key: key}, func(a *access) error {
		value, err = do()
		a.value = value
		return err
	})
	return value, err
}

// CompareAndSwap records do, which sets a key to value if it holds old, and reports whether it did.
func (h *KV) CompareAndSwap(key, old, value string, do func() (bool, error)) (swapped bool, err error) {
	err = h.record(key, access{kind: swap, key: key, old: old, value: value}, func(a *access) error {
		swapped, err = do()
		a.refused = !swapped && err == nil
		return err
	})
	return swapped, err
}

type accessKind uint8

const (
	put accessKind = iota
	get
	swap
)

type access struct {
	kind            accessKind
	key, old, value string
	refused         bool
}

func (a access) likeness() string { call, _ := a.describe(); return call }

func (a access) writes() bool { return a.kind != get && !a.refused }

func (a access) describe() (call, result string) {
	switch a.kind {
	case put:
		return fmt.Sprintf("Put(%q, %q)", a.key, a.value), ""
	case get:
		return fmt.Sprintf("Get(%q)", a.key), fmt.Sprintf("= %q", a.value)
	}
	return fmt.Sprintf("CompareAndSwap(%q, %q, %q)", a.key, a.old, a.value), fmt.Sprint("= ", !a.refused)
}

// A usage is what a key's whole history does with one value. Knowing that beforehand spares the checker most wrong turns.
type usage struct {
	writers   int
	readers   int // sure calls that found it
	firstRead int // the moment by which one had
}

// A register is the state of a key.
type register struct {
	value *usage // nil for any that no call looks for
	owed  int    // readers still to come, if the value can never come back

	unread bool // an unsure put wrote it. To overwrite it now would be the same as if that had never happened
}

func holding(u *usage) register {
	if u != nil && u.writers == 1 {
		return register{value: u, owed: u.readers}
	}
	return register{value: u}
}

func (r register) read(u *usage) (register, bool) {
	return register{value: u, owed: max(r.owed-1, 0)}, r.value == u
}

// usages returns the values that matter, and whether any swap was refused.
func usages(calls []call[access]) (values map[string]*usage, refusals bool) {
	values = map[string]*usage{}
	of := func(value string) *usage {
		if values[value] == nil {
			values[value] = new(usage)
		}
		return values[value]
	}
	found := func(u *usage, by int) {
		if u.readers++; u.readers == 1 || by < u.firstRead {
			u.firstRead = by
		}
	}
	for _, c := range calls {
		switch a := c.asked; {
		case !c.sure || a.kind == put:
		case a.kind == get:
			found(of(a.value), c.end.Order)
		case !a.refused:
			found(of(a.old), c.end.Order)
		default:
			of(a.old)
			refusals = true
		}
	}
	for known := -1; known < len(values); { // an unsure swap may have led to a value that matters
		known = len(values)
		for _, c := range slices.Backward(calls) {
			if !c.sure && c.asked.kind == swap && values[c.asked.value] != nil {
				of(c.asked.old)
			}
		}
	}
	of("").writers++
	for _, c := range calls {
		if a := c.asked; values[a.value] != nil && a.writes() {
			values[a.value].writers++
		}
	}
	return values, refusals
}

func judgeKey(calls []call[access], b *budget) verdict {
	values, refusals := usages(calls)
	var ops []operation[register]
	for _, c := range calls {
		a, sure := c.asked, c.sure
		old, value := values[a.old], values[a.value]
		if !sure && value == nil && (!refusals || a.kind == swap && old == nil) {
			continue // a write that nobody saw could only explain a refusal
		}
		o := operationOf(&c, func(r register) (register, bool) {
			switch {
			case a.kind == get:
				return r.read(value)
			case a.kind == put:
				next := holding(value)
				next.unread = !sure
				return next, r.owed == 0 && !r.unread && (sure || r.value != value)
			case !sure:
				return holding(value), r.value == old && r.owed == 0
			case !a.refused:
				r, ok := r.read(old)
				return holding(value), ok && r.owed == 0
			}
			r.unread = false
			return r, r.value != old
		})
		if a.kind == put && value == nil {
			o.likeness = "unseen"
		}
		if holding(value).owed > 0 {
			o.dueBy(value.firstRead)
		}
		ops = append(ops, o)
	}
	return decide(holding(values[""]), ops, b)
}
