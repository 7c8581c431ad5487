package objects

import (
	"testing"

	"github.com/Workiva/go-datastructures/trie/ctrie"
	"github.com/alphadose/haxmap"
	mapset "github.com/deckarep/golang-set/v2"
	cmap "github.com/orcaman/concurrent-map/v2"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/racelab/racelab/sim/linear"
)

func TestXsyncMap(t *testing.T) {
	type M = *xsync.Map[int, int]
	ops := linear.Ops[M]{
		"Load":          func(m M, a int) any { return all(m.Load(key(a))) },
		"Store":         func(m M, a int) any { m.Store(key(a), a); return nil },
		"LoadOrStore":   func(m M, a int) any { return all(m.LoadOrStore(key(a), a)) },
		"LoadAndStore":  func(m M, a int) any { return all(m.LoadAndStore(key(a), a)) },
		"LoadAndDelete": func(m M, a int) any { return all(m.LoadAndDelete(key(a))) },
		"Compute": func(m M, a int) any {
			return all(m.Compute(key(a), func(old int, _ bool) (int, xsync.ComputeOp) { return old + 1, xsync.UpdateOp }))
		},
		"Clear": func(m M, _ int) any { m.Clear(); return nil },
	}
	aboutToGrow := func() M {
		m := xsync.NewMap[int, int]()
		for i := range 121 {
			m.Store(100+i, i)
		}
		return m
	}
	check(t, "keys", aboutToGrow, without(ops, "Clear"))
	refute(t, "Clear does nothing during a resize", aboutToGrow, ops)
}

func TestConcurrentMap(t *testing.T) {
	type M = cmap.ConcurrentMap[string, int]
	ops := linear.Ops[M]{
		"Get":         func(m M, a int) any { return all(m.Get(word(a))) },
		"Set":         func(m M, a int) any { m.Set(word(a), a); return nil },
		"SetIfAbsent": func(m M, a int) any { return m.SetIfAbsent(word(a), a) },
		"Pop":         func(m M, a int) any { return all(m.Pop(word(a))) },
		"Upsert":      func(m M, a int) any { return m.Upsert(word(a), 1, func(_ bool, old, n int) int { return old + n }) },
	}
	check(t, "keys", cmap.New[int], ops)
}

func TestHaxmap(t *testing.T) {
	type M = *haxmap.Map[int, int]
	fresh := func() M { return haxmap.New[int, int]() }
	ops := linear.Ops[M]{
		"Get":       func(m M, a int) any { return all(m.Get(key(a))) },
		"Set":       func(m M, a int) any { m.Set(key(a), a); return nil },
		"Del":       func(m M, a int) any { m.Del(key(a)); return nil },
		"GetOrSet":  func(m M, a int) any { return all(m.GetOrSet(key(a), a)) },
		"GetAndDel": func(m M, a int) any { return all(m.GetAndDel(key(a))) },
	}
	check(t, "Set", fresh, only(ops, "Get", "Set"))
	refute(t, "a Get that misses returns a value", fresh, only(ops, "Get", "Set", "Del"))
	refute(t, "two calls of GetOrSet store", fresh, only(ops, "GetOrSet"))
	refute(t, "two calls of GetAndDel get one value", fresh, only(ops, "Set", "GetAndDel"))
}

func TestCtrie(t *testing.T) {
	type M = *ctrie.Ctrie
	ops := linear.Ops[M]{
		"Lookup": func(m M, a int) any { return all(m.Lookup([]byte(word(a)))) },
		"Insert": func(m M, a int) any { m.Insert([]byte(word(a)), a); return nil },
		"Remove": func(m M, a int) any { return all(m.Remove([]byte(word(a)))) },
		"Snapshot": func(m M, _ int) any {
			s := m.ReadOnlySnapshot()
			return all(all(s.Lookup([]byte("a"))), all(s.Lookup([]byte("b"))))
		},
		"Clear": func(m M, _ int) any { m.Clear(); return nil },
	}
	fresh := func() M { return ctrie.New(nil) }
	check(t, "keys", fresh, without(ops, "Snapshot", "Clear"))
	check(t, "Snapshot", fresh, without(ops, "Clear"))
	check(t, "Clear", fresh, without(ops, "Snapshot"))
}

func TestGolangSet(t *testing.T) {
	type S = [2]mapset.Set[int]
	fresh := func() S { return S{mapset.NewSet[int](), mapset.NewSet[int]()} }
	ops := linear.Ops[S]{
		"Add":         func(s S, a int) any { return s[a%2].Add(a / 2) },
		"Remove":      func(s S, a int) any { s[a%2].Remove(a / 2); return nil },
		"Contains":    func(s S, a int) any { return s[a%2].Contains(a / 2) },
		"Cardinality": func(s S, a int) any { return s[a%2].Cardinality() },
		"Equal":       func(s S, a int) any { return s[a%2].Equal(s[1-a%2]) },
	}
	check(t, "one at a time", fresh, without(ops, "Equal"))
	check(t, "Equal", fresh, only(ops, "Add", "Equal"))
}
