package determinism

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

var globalSyncMap sync.Map

var syncPrograms = []program{
	{name: "go", run: func(o *observer) {
		together(3, func(i int) { together(2, func(j int) { o.see(i, j) }) })
	}},
	{name: "channels", run: func(o *observer) {
		unbuffered, buffered := make(chan int), make(chan int, 2)
		go func() {
			together(4, func(i int) { unbuffered <- i })
			close(unbuffered)
		}()
		go func() {
			together(2, func(int) {
				for v := range unbuffered {
					buffered <- v
				}
			})
			close(buffered)
		}()
		for v := range buffered {
			o.see(v, len(buffered))
		}
	}},
	{name: "select", run: func(o *observer) {
		a, b := make(chan int, 2), make(chan int, 2)
		together(3, func(i int) {
			for range 4 {
				select {
				case a <- i:
					o.see("a")
				case b <- i:
					o.see("b")
				case v := <-a:
					o.see("from a", v)
				case v := <-b:
					o.see("from b", v)
				}
				select {
				case v := <-a:
					o.see(v)
				default:
				}
			}
		})
	}},
	{name: "reflect.Select", run: func(o *observer) {
		var cases []reflect.SelectCase
		for i := range 5 {
			ch := make(chan int)
			go func() { ch <- i }()
			cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ch)})
		}
		for range cases {
			chosen, _, _ := reflect.Select(cases)
			o.see(chosen)
		}
	}},
	{name: "Mutex", run: func(o *observer) {
		var mu sync.Mutex
		together(4, func(i int) {
			if !mu.TryLock() {
				o.see("busy", i)
				mu.Lock()
			}
			defer mu.Unlock()
			time.Sleep(2 * time.Millisecond) // long enough for starvation mode
			o.see(i)
		})
	}},
	{name: "RWMutex", run: func(o *observer) {
		var mu sync.RWMutex
		value := 0
		together(5, func(i int) {
			if i < 2 {
				if !mu.TryLock() {
					mu.Lock()
				}
				value += i + 1
				mu.Unlock()
				return
			}
			if !mu.TryRLock() {
				mu.RLocker().Lock()
			}
			o.see(i, value)
			mu.RUnlock()
		})
	}},
	{name: "Cond", run: func(o *observer) {
		cond, tokens := sync.NewCond(new(sync.Mutex)), 0
		together(6, func(i int) {
			cond.L.Lock()
			defer cond.L.Unlock()
			switch i {
			case 0:
				tokens++
				cond.Broadcast()
			case 1, 2:
				tokens++
				cond.Signal()
			default:
				for tokens == 0 {
					cond.Wait()
				}
				tokens--
			}
			o.see(i)
		})
	}},
	{name: "Once", run: func(o *observer) {
		var once sync.Once
		var calls atomic.Int32
		value := sync.OnceValue(func() int32 { return calls.Load() })
		once2 := sync.OnceFunc(func() { o.see(calls.Load()) })
		together(4, func(i int) {
			calls.Add(1)
			once.Do(func() { o.see("first", i) })
			once2()
			o.see(i, value())
		})
	}},
	{name: "WaitGroup", run: func(o *observer) {
		var wg sync.WaitGroup
		wg.Add(2)
		together(5, func(i int) {
			if i < 2 {
				wg.Done()
			} else {
				wg.Wait()
			}
			o.see(i)
		})
	}},
	{name: "Pool", run: func(o *observer) {
		var made atomic.Int32
		pool := sync.Pool{New: func() any { return new(made.Add(1)) }}
		together(4, func(int) {
			for range 3 {
				v := pool.Get().(*int32)
				o.see(*v)
				pool.Put(v)
			}
		})
	}},
	{name: "global Pool", run: func(o *observer) {
		together(3, func(i int) {
			uses := globalPool.Get().(*int)
			*uses++
			o.see(i, *uses)
			globalPool.Put(uses)
		})
	}},
	{name: "sync.Map with pointer keys", run: func(o *observer) {
		var m sync.Map
		together(3, func(i int) {
			for j := range 8 {
				key := new(8*i + j)
				m.Store(key, j)
				if m.CompareAndSwap(key, 3, 4) {
					m.Delete(key)
				}
			}
		})
		for key := range m.Range {
			o.see(*key.(*int))
		}
	}},
	{name: "global sync.Map", run: func(o *observer) {
		defer globalSyncMap.Clear()
		together(3, func(i int) {
			for j := range 12 {
				o.see(globalSyncMap.LoadOrStore(fmt.Sprint("key", j), i))
			}
		})
		for key, value := range globalSyncMap.Range {
			o.see(key, value)
		}
	}},
	{name: "atomic methods", run: func(o *observer) {
		var (
			i32     atomic.Int32
			u64     atomic.Uint64
			flag    atomic.Bool
			pointer atomic.Pointer[int]
			value   atomic.Value
		)
		together(3, func(i int) {
			o.see(i32.Add(1), u64.Or(1<<i), u64.And(5), flag.Swap(i == 1), i32.CompareAndSwap(2, 7))
			pointer.Store(&i)
			o.see(*pointer.Load(), value.Swap(i), value.CompareAndSwap(i, 9))
		})
	}},
	{name: "atomic functions", run: func(o *observer) {
		var (
			i64     int64
			u32     uint32
			word    uintptr
			pointer unsafe.Pointer
		)
		together(3, func(i int) {
			o.see(atomic.AddInt64(&i64, 1), atomic.SwapUint32(&u32, uint32(i)), atomic.OrUintptr(&word, 1<<i), atomic.CompareAndSwapInt64(&i64, 2, 7))
			atomic.StorePointer(&pointer, unsafe.Pointer(&i))
			o.see(*(*int)(atomic.LoadPointer(&pointer)), atomic.LoadUint32(&u32))
		})
	}},
	{name: "iter.Pull", run: func(o *observer) {
		var counter atomic.Int32
		together(2, func(i int) {
			next, stop := iter.Pull(func(yield func(int32) bool) {
				for yield(counter.Add(1)) {
					time.Sleep(time.Millisecond)
				}
			})
			defer stop()
			for range 3 {
				v, _ := next()
				o.see(i, v)
			}
		})
	}},
	{name: "Goexit and recover", run: func(o *observer) {
		together(4, func(i int) {
			defer func() { o.see(i, recover()) }()
			if i%2 == 0 {
				runtime.Goexit()
			}
			panic(i)
		})
	}},
	{name: "errgroup", run: func(o *observer) {
		group, ctx := errgroup.WithContext(o.Context())
		group.SetLimit(3)
		for i := range 5 {
			group.Go(func() error {
				o.see(i, ctx.Err())
				return fmt.Errorf("task %d", i)
			})
		}
		o.see(group.Wait())
	}},
	{name: "singleflight", run: func(o *observer) {
		var group singleflight.Group
		together(4, func(i int) {
			o.see(group.Do("key", func() (any, error) { return i, nil }))
		})
	}},
	{name: "semaphore", run: func(o *observer) {
		weights := semaphore.NewWeighted(3)
		ctx, cancel := context.WithTimeout(o.Context(), 2*time.Second)
		defer cancel()
		together(5, func(i int) {
			err := weights.Acquire(ctx, int64(1+i%3))
			o.see(i, err)
			if err == nil {
				time.Sleep(time.Second)
				weights.Release(int64(1 + i%3))
			}
		})
	}},
}

var globalPool = sync.Pool{New: func() any { return new(int) }}
