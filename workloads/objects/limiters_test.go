package objects

import (
	"context"
	"testing"
	"time"

	juju "github.com/juju/ratelimit"
	"github.com/sethvargo/go-limiter"
	"github.com/sethvargo/go-limiter/memorystore"
	uber "go.uber.org/ratelimit"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/racelab/racelab/sim/linear"
)

var ctx = context.Background()

func TestRate(t *testing.T) {
	type L = *rate.Limiter
	check(t, "all", func() L { return rate.NewLimiter(1, 2) }, linear.Ops[L]{
		"Allow":    func(l L, _ int) any { return l.Allow() },
		"Reserve":  func(l L, _ int) any { return l.Reserve().Delay() },
		"SetBurst": func(l L, a int) any { l.SetBurst(1 + a); return nil },
		"SetLimit": func(l L, a int) any { l.SetLimit(rate.Limit(1 + a)); return nil },
		"Tokens":   func(l L, _ int) any { return l.Tokens() },
	})
}

func TestSemaphore(t *testing.T) {
	type S = *semaphore.Weighted
	check(t, "all", func() S { return semaphore.NewWeighted(3) }, linear.Ops[S]{
		"Acquire":    func(s S, a int) any { return s.Acquire(ctx, int64(1+a%2)) },
		"TryAcquire": func(s S, _ int) any { return s.TryAcquire(1) },
		"Release":    func(s S, _ int) any { s.Release(1); return nil },
	})
}

func TestJujuRatelimit(t *testing.T) {
	type L = *juju.Bucket
	check(t, "all", func() L { return juju.NewBucket(time.Second, 3) }, linear.Ops[L]{
		"Take":          func(l L, a int) any { return l.Take(int64(key(a))) },
		"TakeAvailable": func(l L, a int) any { return l.TakeAvailable(int64(key(a))) },
		"Available":     func(l L, _ int) any { return l.Available() },
	})
}

func TestUberRatelimit(t *testing.T) {
	type L struct {
		uber.Limiter
		made time.Time
	}
	check(t, "Take", func() L { return L{uber.New(1), time.Now()} }, linear.Ops[L]{
		"Take": func(l L, _ int) any { return l.Take().Sub(l.made) },
	})
}

func TestGoLimiter(t *testing.T) {
	type L = limiter.Store
	fresh := func() L { s, _ := memorystore.New(&memorystore.Config{Tokens: 2, Interval: time.Hour}); return s }
	ops := linear.Ops[L]{
		"Take": func(l L, a int) any { _, left, _, ok, err := l.Take(ctx, word(a)); return all(left, ok, err) },
		"Get":  func(l L, a int) any { return all(l.Get(ctx, word(a))) },
		"Set":  func(l L, a int) any { return l.Set(ctx, word(a), uint64(a), time.Hour) },
	}
	check(t, "Take", fresh, only(ops, "Take", "Set"))
	refute(t, "Get sees a bucket before its first Take", fresh, only(ops, "Take", "Get"))
}
