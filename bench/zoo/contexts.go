package zoo

import (
	"context"
	"sync"
	"sync/atomic"
)

var contextBugs = []Bug{
	{Name: "stop-before-start", Kind: ContextLeak, Symptom: Leak, Depth: 1, Preemptions: 0, Program: stopBeforeStart},
	{Name: "cancel-overwritten", Kind: ContextLeak, Symptom: Leak, Depth: 2, Preemptions: 1, Program: cancelOverwritten},
	{Name: "check-then-send", Kind: ContextLeak, Symptom: Leak, Depth: 1, Preemptions: 0, Program: checkThenSend},
	{Name: "forget-newer-watch", Kind: ContextLeak, Symptom: Leak, Depth: 4, Preemptions: 3, Program: forgetNewerWatch},
}

// stopBeforeStart makes its context inside the goroutine that it is to stop.
func stopBeforeStart(_ T, fixed bool) {
	var stop atomic.Pointer[context.CancelFunc]
	prepare := func() context.Context {
		ctx, cancel := context.WithCancel(context.Background())
		stop.Store(&cancel)
		return ctx
	}
	if fixed {
		ctx := prepare()
		go func() { <-ctx.Done() }()
	} else {
		go func() { <-prepare().Done() }()
	}
	if cancel := stop.Load(); cancel != nil {
		(*cancel)()
	}
}

// cancelOverwritten restarts a poller from two goroutines, and loses a cancel function.
func cancelOverwritten(_ T, fixed bool) {
	var stop atomic.Pointer[context.CancelFunc]
	restart := func() {
		ctx, cancel := context.WithCancel(context.Background())
		var old *context.CancelFunc
		if fixed {
			old = stop.Swap(&cancel)
		} else {
			old = stop.Load()
			stop.Store(&cancel)
		}
		if old != nil {
			(*old)()
		}
		go func() { <-ctx.Done() }()
	}
	var wg sync.WaitGroup
	wg.Go(restart)
	wg.Go(restart)
	wg.Wait()
	(*stop.Load())()
}

// checkThenSend looks at its context before a send rather than during it.
func checkThenSend(_ T, fixed bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	rows := make(chan int)
	go func() {
		for n := 0; ctx.Err() == nil; n++ {
			if !fixed {
				rows <- n
				continue
			}
			select {
			case rows <- n:
			case <-ctx.Done():
			}
		}
	}()
	for range 3 {
		<-rows
	}
}

// forgetNewerWatch has an ending watch remove its key, which may by now belong
// to its successor.
func forgetNewerWatch(_ T, fixed bool) {
	type watch struct{ cancel context.CancelFunc }
	var watches sync.Map
	stop := func() {
		if w, ok := watches.Load("key"); ok {
			w.(*watch).cancel()
		}
	}
	start := func() {
		stop()
		ctx, cancel := context.WithCancel(context.Background())
		w := &watch{cancel}
		watches.Store("key", w)
		go func() {
			<-ctx.Done()
			if fixed {
				watches.CompareAndDelete("key", w)
			} else if now, _ := watches.Load("key"); now == w {
				watches.Delete("key")
			}
		}()
	}
	start()
	start()
	stop()
}
