// Package tether starts processes that die with the one that started them, even
// if that is killed. Only Linux has a way; elsewhere a child ends when it next
// has something to tell its parent.
package tether

import (
	"os/exec"
	"runtime"
)

// Start starts cmd. Call release once cmd has been waited for.
func Start(cmd *exec.Cmd) (release func(), err error) {
	dieWithThread(cmd)
	started, released := make(chan error), make(chan struct{})
	go func() {
		// The kernel watches the thread that started the child, and Go ends a thread
		// when a goroutine exits while locked to it. So no other may have this one.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			<-released
		}
	}()
	return func() { close(released) }, <-started
}
