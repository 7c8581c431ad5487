package os

import (
	"internal/bytealg"
	"internal/strconv"
	"internal/stringslite"
	"io"
	"sync/atomic"
	"syscall"
	_ "unsafe"
)

//go:linkname simInBackground runtime.simInBackground
func simInBackground() bool

// racelabSampled is the name under which start-up read the process's own stat, if it did.
var racelabSampled atomic.Pointer[string]

// racelabSamplesSelf reports whether start-up is reading that file, or a timer or goroutine that it left is doing so again.
func racelabSamplesSelf(name string) bool {
	if !stringslite.HasPrefix(name, "/proc/") || !stringslite.HasSuffix(name, "/stat") {
		return false
	}
	if simStartingUp() && (name == "/proc/self/stat" || name == "/proc/"+strconv.Itoa(Getpid())+"/stat") {
		racelabSampled.Store(new(stringslite.Clone(name)))
		return true
	}
	if !simInBackground() {
		return false
	}
	sampled := racelabSampled.Load()
	return sampled != nil && *sampled == name
}

// racelabIdleStat reads the process's own stat as if it had just started, and had used no time yet.
func racelabIdleStat(f *File) ([]byte, error) {
	const firstTime, lastTime, startTime, ticks = 14, 17, 22, 100
	text, err := io.ReadAll(f)
	var info syscall.Sysinfo_t
	if err != nil || syscall.Sysinfo(&info) != nil {
		return text, err
	}
	nameEnd := bytealg.LastIndexByte(text, ')') + 1
	idle, rest := string(text[:nameEnd]), string(text[min(nameEnd+1, len(text)):])
	for number := 3; rest != ""; number++ {
		var field string
		field, rest, _ = stringslite.Cut(rest, " ")
		if firstTime <= number && number <= lastTime {
			field = "0"
		} else if number == startTime {
			field = strconv.FormatInt(int64(info.Uptime)*ticks, 10)
		}
		idle += " " + field
	}
	return []byte(idle), nil
}
