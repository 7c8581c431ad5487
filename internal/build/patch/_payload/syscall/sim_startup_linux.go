package syscall

// racelabSignals reports whether a call's first argument is a pid that it sends a signal to, or opens for that.
//
//go:nosplit
func racelabSignals(trap uintptr) bool {
	const pidfdOpen = 434
	return trap == SYS_KILL || trap == SYS_TKILL || trap == SYS_TGKILL || trap == SYS_RT_SIGQUEUEINFO || trap == pidfdOpen
}

var racelabFirstInfo Sysinfo_t

// racelabHoldUptime keeps a second from passing between two of start-up's readings.
func racelabHoldUptime(info *Sysinfo_t) {
	if racelabFirstInfo.Uptime == 0 {
		racelabFirstInfo = *info
	}
	info.Uptime = racelabFirstInfo.Uptime
}
