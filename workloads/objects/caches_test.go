package objects

import (
	"context"
	"testing"
	"time"

	"github.com/bluele/gcache"
	"github.com/coocood/freecache"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/jellydator/ttlcache/v3"
	"github.com/maypok86/otter/v2"
	gocache "github.com/patrickmn/go-cache"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

func TestGolangLRU(t *testing.T) {
	type C = *lru.Cache[int, int]
	check(t, "Cache", func() C { c, _ := lru.New[int, int](2); return c }, linear.Ops[C]{
		"Add":          func(c C, a int) any { return c.Add(key(a), a) },
		"Get":          func(c C, a int) any { return all(c.Get(key(a))) },
		"PeekOrAdd":    func(c C, a int) any { return all(c.PeekOrAdd(key(a), a)) },
		"Remove":       func(c C, a int) any { return c.Remove(key(a)) },
		"RemoveOldest": func(c C, _ int) any { return all(c.RemoveOldest()) },
		"Resize":       func(c C, a int) any { return c.Resize(1 + key(a)) },
		"Keys":         func(c C, _ int) any { return c.Keys() },
	})
	type E = *expirable.LRU[int, int]
	check(t, "expirable", func() E { return expirable.NewLRU[int, int](2, nil, time.Hour) }, linear.Ops[E]{
		"Add":    func(c E, a int) any { return c.Add(key(a), a) },
		"Get":    func(c E, a int) any { return all(c.Get(key(a))) },
		"Remove": func(c E, a int) any { return c.Remove(key(a)) },
		"Purge":  func(c E, _ int) any { c.Purge(); return nil },
		"Values": func(c E, _ int) any { return c.Values() },
	})
}

func TestGoCache(t *testing.T) {
	type C = *gocache.Cache
	check(t, "all", func() C { return gocache.New(time.Hour, time.Minute) }, linear.Ops[C]{
		"Add":       func(c C, a int) any { return c.Add(word(a), a, 0) },
		"Replace":   func(c C, a int) any { return c.Replace(word(a), a, 0) },
		"Get":       func(c C, a int) any { return all(c.Get(word(a))) },
		"Increment": func(c C, a int) any { return all(c.IncrementInt(word(a), 1)) },
		"Delete":    func(c C, a int) any { c.Delete(word(a)); return nil },
		"Flush":     func(c C, _ int) any { c.Flush(); return nil },
		"ItemCount": func(c C, _ int) any { return c.ItemCount() },
	})
}

func TestTTLCache(t *testing.T) {
	type C = *ttlcache.Cache[int, int]
	check(t, "all", func() C {
		c := ttlcache.New(ttlcache.WithTTL[int, int](time.Hour), ttlcache.WithCapacity[int, int](2))
		go c.Start()
		return c
	}, linear.Ops[C]{ // an item changes with its key, so its value is no result of the call
		"Set":          func(c C, a int) any { c.Set(key(a), a, 0); return nil },
		"Get":          func(c C, a int) any { return c.Get(key(a)) != nil },
		"GetOrSet":     func(c C, a int) any { _, found := c.GetOrSet(key(a), a); return found },
		"GetAndDelete": func(c C, a int) any { _, found := c.GetAndDelete(key(a)); return found },
		"DeleteAll":    func(c C, _ int) any { c.DeleteAll(); return nil },
		"Len":          func(c C, _ int) any { return c.Len() },
	})
}

func TestOtter(t *testing.T) {
	type C = *otter.Cache[int, int]
	fresh := func() C { return otter.Must(&otter.Options[int, int]{MaximumSize: 100}) }
	ops := linear.Ops[C]{
		"Set":          func(c C, a int) any { return all(c.Set(key(a), a)) },
		"SetIfAbsent":  func(c C, a int) any { return all(c.SetIfAbsent(key(a), a)) },
		"GetIfPresent": func(c C, a int) any { return all(c.GetIfPresent(key(a))) },
		"Invalidate":   func(c C, a int) any { return all(c.Invalidate(key(a))) },
		"Get": func(c C, a int) any {
			return all(c.Get(context.Background(), key(a), otter.LoaderFunc[int, int](func(context.Context, int) (int, error) { return 9, nil })))
		},
	}
	check(t, "keys", fresh, without(ops, "Get"))
	check(t, "loading", fresh, ops)
}

func TestGcache(t *testing.T) {
	type C = gcache.Cache
	ops := linear.Ops[C]{
		"Set":    func(c C, a int) any { return c.Set(key(a), a) },
		"Get":    func(c C, a int) any { return all(c.Get(key(a))) },
		"Remove": func(c C, a int) any { return c.Remove(key(a)) },
		"Len":    func(c C, _ int) any { return c.Len(false) },
	}
	check(t, "LRU", func() C { return gcache.New(2).LRU().Build() }, ops)
	check(t, "ARC", func() C { return gcache.New(2).ARC().Build() }, ops)
	refute(t, "a load overwrites a Set", func() C {
		return gcache.New(3).LRU().LoaderFunc(func(any) (any, error) { return 9, nil }).Build()
	}, only(ops, "Set", "Get"))
}

func TestFreecache(t *testing.T) {
	type C = *freecache.Cache
	check(t, "all", func() C { return freecache.NewCache(0) }, linear.Ops[C]{
		"Get":       func(c C, a int) any { return all(c.Get([]byte(word(a)))) },
		"GetOrSet":  func(c C, a int) any { return all(c.GetOrSet([]byte(word(a)), make([]byte, a), 0)) },
		"SetAndGet": func(c C, a int) any { return all(c.SetAndGet([]byte(word(a)), make([]byte, a), 0)) },
		"Del":       func(c C, a int) any { return c.Del([]byte(word(a))) },
	}, sim.Runs(2000)) // each cache is a megabyte
}
