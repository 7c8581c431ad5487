package net

// In each run, a simulated listener stands in for each real one. Package driver of racelab is the other side.

import (
	"context"
	"sync"
	"sync/atomic"
	"syscall"
)

// RacelabRunBegins returns a channel that is closed only in a run. It is nil unless tests are adopted.
var RacelabRunBegins func() <-chan struct{}

// A run reads the list without the lock, which a frozen goroutine may hold.
var (
	racelabListeners     atomic.Pointer[[]*netFD]
	racelabListenersLock sync.Mutex
)

func racelabRealListeners() []*netFD {
	if all := racelabListeners.Load(); all != nil {
		return *all
	}
	return nil
}

func (fd *netFD) racelabList(listens bool) {
	if RacelabRunBegins == nil || racelabInside() {
		return
	}
	racelabListenersLock.Lock()
	defer racelabListenersLock.Unlock()
	var all []*netFD
	for _, other := range racelabRealListeners() {
		if other != fd {
			all = append(all, other)
		}
	}
	if listens {
		all = append(all, fd)
	}
	racelabListeners.Store(&all)
}

func (fd *netFD) racelabListens() *netFD {
	fd.racelabList(true)
	return fd
}

func (fd *netFD) racelabStopListening() error {
	fd.racelabList(false)
	return fd.racelabOwn().Close()
}

// RacelabListenAgain opens the stand-ins of the caller's run.
func RacelabListenAgain() {
	for _, fd := range racelabRealListeners() {
		if own, err := racelabOpen(context.Background(), fd.net, fd.family, syscall.SOCK_STREAM, fd.laddr.(*TCPAddr), nil, nil); err == nil {
			RacelabNetwork.Locals().Store(fd, own)
		}
	}
}

func (fd *netFD) racelabOwn() *netFD {
	if fd.racelab == nil && racelabInside() {
		if own, ok := RacelabNetwork.Locals().Load(fd); ok {
			return own.(*netFD)
		}
	}
	return fd
}

// racelabAcceptAnywhere waits on channels, because a goroutine that waits in the poller cannot be copied into a run.
func (fd *netFD) racelabAcceptAnywhere() (*netFD, error) {
	if RacelabRunBegins != nil && !racelabInside() {
		type accepted struct {
			fd  *netFD
			err error
		}
		result := make(chan accepted, 1)
		go func() {
			conn, err := fd.accept()
			result <- accepted{conn, err}
		}()
		select {
		case r := <-result:
			return r.fd, r.err
		case <-RacelabRunBegins():
		}
	}
	return fd.racelabOwn().accept()
}
