package twin

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

func inspectProcess(pid int) (process, error) {
	dir := fmt.Sprintf("/proc/%d/", pid)
	cmdline, errArgs := os.ReadFile(dir + "cmdline")
	status, errStatus := os.ReadFile(dir + "status")
	cwd, errDir := os.Readlink(dir + "cwd")
	p := process{args: strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00"), dir: cwd}
	_, parent, _ := strings.Cut(string(status), "\nPPid:")
	_, errParent := fmt.Sscan(parent, &p.parent)
	return p, errors.Join(errArgs, errStatus, errDir, errParent)
}
