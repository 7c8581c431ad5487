package os

import (
	"errors"
	"internal/strconv"
	"internal/stringslite"
	"syscall"
)

// racelabRefusePid keeps a borrowed pid from a command such as kill, to which it would mean another process.
func racelabRefusePid(name string, argv []string) error {
	if syscall.RacelabBorrowedPid == 0 {
		return nil
	}
	for _, arg := range argv {
		number := 0
		for i := 0; i <= len(arg) && !stringslite.HasPrefix(arg, "-test.") && !stringslite.HasPrefix(arg, "-sim."); i++ {
			if i < len(arg) && '0' <= arg[i] && arg[i] <= '9' {
				number = 10*number + int(arg[i]-'0')
				continue
			}
			if number == syscall.RacelabBorrowedPid && arg != name {
				return &PathError{Op: "fork/exec", Path: name, Err: errors.New("racelab: the argument " + strconv.Itoa(number) +
					" is the pid of the start-up that is being repeated, and no longer this process's; call os.Getpid in the test")}
			}
			number = 0
		}
	}
	return nil
}
