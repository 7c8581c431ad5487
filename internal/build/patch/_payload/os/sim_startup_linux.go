package os

import (
	"internal/bytealg"
	"internal/strconv"
	"internal/stringslite"
	"io"
	"syscall"
)

func racelabIsOwnStat(name string) bool {
	return name == "/proc/self/stat" ||
		stringslite.HasPrefix(name, "/proc/") && stringslite.HasSuffix(name, "/stat") && name == "/proc/"+strconv.Itoa(Getpid())+"/stat"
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
