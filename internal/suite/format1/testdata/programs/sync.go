package programs

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func channels(o *observer) {
	direct, buffered, done := make(chan int), make(chan int, 2), make(chan struct{})
	go func() {
		defer close(done)
		for v := range buffered {
			o.see(v, len(buffered))
		}
	}()
	together(4, func(i int) {
		for j := range 3 {
			if i%2 == 0 {
				direct <- 10*i + j
			} else {
				buffered <- <-direct
			}
		}
	})
	close(buffered)
	<-done
}

func selects(o *observer) {
	a, b, c := make(chan int, 4), make(chan int, 4), make(chan int, 1)
	for i := range 4 {
		a <- i
		b <- -i
	}
	together(3, func(i int) {
		for range 4 {
			select {
			case v := <-a:
				o.see(i, "a", v)
			case v := <-b:
				o.see(i, "b", v)
			case c <- i:
				o.see(i, "c")
			default:
				o.see(i, "none")
			}
		}
		chosen, _, _ := reflect.Select([]reflect.SelectCase{
			{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c)},
			{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(a)},
			{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(time.After(time.Second))},
		})
		o.see(i, chosen)
	})
}

func locks(o *observer) {
	var mu sync.Mutex
	var rw sync.RWMutex
	var once sync.Once
	arrived, everyone := 0, sync.NewCond(&mu)
	lazy := sync.OnceValue(func() int { runtime.Gosched(); return 7 })
	together(4, func(i int) {
		once.Do(func() { o.see("first", i); runtime.Gosched() })
		if i%2 == 0 {
			rw.Lock()
			o.see("write", i, lazy())
			rw.Unlock()
		} else {
			rw.RLock()
			o.see("read", i, lazy(), rw.TryLock())
			rw.RUnlock()
		}
		if !mu.TryLock() {
			o.see("taken", i)
			mu.Lock()
		}
		arrived++
		everyone.Broadcast()
		for arrived < 4 {
			everyone.Wait()
		}
		o.see("leaves", i)
		everyone.Signal()
		mu.Unlock()
	})
}

func atomics(o *observer) {
	var n atomic.Int64
	var old uint32
	var last atomic.Pointer[int]
	var value atomic.Value
	together(3, func(i int) {
		for range 2 {
			seen := n.Load()
			o.see(i, n.CompareAndSwap(seen, seen+1), atomic.AddUint32(&old, 2), n.Or(16))
			o.see(last.Swap(&i) == nil, value.Swap(i), value.Load())
		}
	})
}

func contexts(o *observer) {
	root, cancel := context.WithCancelCause(o.Context())
	timed, stop := context.WithTimeout(root, time.Second)
	defer stop()
	after := make(chan struct{})
	context.AfterFunc(timed, func() { o.see("after"); close(after) })
	together(12, func(i int) {
		if i == 11 {
			time.Sleep(time.Second)
			cancel(errors.New("called off"))
			return
		}
		child, release := context.WithCancel(context.WithValue([]context.Context{root, timed}[i%2], &after, i))
		defer release()
		o.see(i, child.Err())
		<-child.Done()
		o.see(i, context.Cause(child), root.Err(), context.WithoutCancel(child).Err())
	})
	<-after
}

type account struct {
	balance int
	history []int
	next    *account
}

func memory(o *observer) {
	shared := &account{next: new(account)}
	together(3, func(i int) {
		for range 3 {
			shared.balance += i + 1
			shared.history = append(shared.history, shared.next.balance)
			shared.next.balance = shared.balance
		}
	})
	o.see(shared.balance, shared.history)
}

func pools(o *observer) {
	made := 0
	pool := sync.Pool{New: func() any { made++; return made }}
	together(3, func(i int) {
		for range 3 {
			a, b := pool.Get(), pool.Get()
			runtime.Gosched()
			pool.Put(a)
			pool.Put(b)
			o.see(i, a, b, globalPool.Get())
			globalPool.Put(i)
		}
	})
	time.Sleep(time.Hour)
	runtime.GC()
	runtime.GC()
	next, stop := iter.Pull(func(yield func(any) bool) {
		for yield(pool.Get()) {
		}
	})
	defer stop()
	for range 8 {
		o.see(next())
	}
}

var globalPool sync.Pool
