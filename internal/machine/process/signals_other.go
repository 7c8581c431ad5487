//go:build !unix

package process

import "syscall"

func realGroup() int { return realPid }

var defaultActions = [numSignals]action{
	syscall.SIGHUP:  terminate,
	syscall.SIGINT:  terminate,
	syscall.SIGTERM: terminate,
	syscall.SIGQUIT: abort,
	syscall.SIGABRT: abort,
	syscall.SIGKILL: kill,
}
