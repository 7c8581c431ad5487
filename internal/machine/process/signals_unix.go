//go:build unix

package process

import "syscall"

func realGroup() int { return syscall.Getpgrp() }

var defaultActions = [numSignals]action{
	syscall.SIGHUP:  terminate,
	syscall.SIGINT:  terminate,
	syscall.SIGTERM: terminate,
	syscall.SIGQUIT: abort,
	syscall.SIGILL:  abort,
	syscall.SIGTRAP: abort,
	syscall.SIGABRT: abort,
	syscall.SIGBUS:  abort,
	syscall.SIGFPE:  abort,
	syscall.SIGSEGV: abort,
	syscall.SIGSYS:  abort,
	syscall.SIGKILL: kill,
	syscall.SIGTSTP: suspend,
	syscall.SIGTTIN: suspend,
	syscall.SIGTTOU: suspend,
	syscall.SIGSTOP: freeze,
	syscall.SIGCONT: thaw,
}
