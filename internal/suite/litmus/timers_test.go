package litmus

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

var timers = []litmus{
	{"tied sleeps wake in any order", "123 132 213 231 312 321", func() string { return sleepers(1, 1, 1) }},
	{"other sleeps wake in time's order", "231 321", func() string { return sleepers(2, 2, 1) }},
	{"tied timers in a select", "a b", func() string {
		select {
		case <-time.After(time.Second):
			return "a"
		case <-time.After(time.Second):
			return "b"
		case <-time.After(time.Second + 1):
			return "late"
		}
	}},
	{"tied AfterFuncs", "ab ba", func() string {
		fired := make(chan string, 2)
		time.AfterFunc(time.Second, func() { fired <- "a" })
		time.AfterFunc(time.Second, func() { fired <- "b" })
		return <-fired + <-fired
	}},
	{"Stop ties with AfterFunc", "y0 n1", func() string {
		var fired atomic.Int32
		timer := time.AfterFunc(time.Second, func() { fired.Add(1) })
		time.Sleep(time.Second)
		stopped := timer.Stop()
		time.Sleep(time.Second)
		return yesNo(stopped) + digits(fired.Load())
	}},
	{"no stale tick after Reset", "3s", func() string {
		start, timer := time.Now(), time.NewTimer(time.Second)
		time.Sleep(time.Second)
		timer.Reset(2 * time.Second)
		<-timer.C
		return time.Since(start).String()
	}},
	{"work ties with its timeout", "work timeout", func() string {
		done := make(chan struct{})
		go func() { time.Sleep(time.Second); close(done) }()
		defer func() { <-done }()
		select {
		case <-done:
			return "work"
		case <-time.After(time.Second):
			return "timeout"
		}
	}},
	{"the first cause stands", "aa bb", func() string {
		ctx, cancel := context.WithCancelCause(context.Background())
		with := func(cause string) func() string {
			return func() string { cancel(errors.New(cause)); return context.Cause(ctx).Error() }
		}
		return parallel(with("a"), with("b"))
	}},
	{"Err races cancel", "nn ny yy", func() string {
		ctx, cancel := context.WithCancel(context.Background())
		return parallel(func() string { cancel(); return "" }, func() string { return yesNo(ctx.Err() != nil) + yesNo(ctx.Err() != nil) })
	}},
	{"store buffering with contexts", "ny yn yy", func() string {
		x, cancelX := context.WithCancel(context.Background())
		y, cancelY := context.WithCancel(context.Background())
		return parallel(func() string { cancelX(); return yesNo(y.Err() != nil) }, func() string { cancelY(); return yesNo(x.Err() != nil) })
	}},
	{"cancel ties with the deadline", "y n", func() string {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		time.Sleep(time.Second)
		cancel()
		return yesNo(errors.Is(ctx.Err(), context.Canceled))
	}},
	{"stop races context.AfterFunc", "y0 n1", func() string {
		var ran atomic.Int32
		ctx, cancel := context.WithCancel(context.Background())
		stop := context.AfterFunc(ctx, func() { ran.Add(1) })
		stopped := parallel(func() string { cancel(); return "" }, func() string { return yesNo(stop()) })
		time.Sleep(time.Second)
		return stopped + digits(ran.Load())
	}},
}

// sleepers returns the place in which each of three sleepers wakes.
func sleepers(a, b, c int) string {
	var place atomic.Int32
	sleeper := func(seconds int) func() string {
		return func() string { time.Sleep(time.Duration(seconds) * time.Second); return digits(place.Add(1)) }
	}
	return parallel(sleeper(a), sleeper(b), sleeper(c))
}
