package patch

import (
	"fmt"
	"os"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

const constantsFile = "runtime/sim_constants.go"

// patchConstants gives the runtime's payload the numbers that it shares with the
// engine, which it cannot import.
func patchConstants(t *tree) {
	t.create(constantsFile, "package runtime\n")
	for _, c := range []struct {
		name  string
		value int64
	}{
		{"simOpRead", int64(trace.OpRead)},
		{"simOpWrite", int64(trace.OpWrite)},
		{"simCallChoose", int64(rt.CallChoose)},
		{"simCallPanic", int64(rt.CallPanic)},
		{"simCallExit", int64(rt.CallExit)},
		{"simCallLocal", int64(rt.CallLocal)},
		{"simCallClock", int64(rt.CallClock)},
		{"simCallOrder", int64(rt.CallOrder)},
		{"simCallNotice", int64(rt.CallNotice)},
		{"simSharedTimer", int64(trace.OutsideTimer)},
		{"simYielded", rt.Yielded},
		{"simBlocked", rt.Blocked},
		{"simExited", rt.Exited},
		{"simOverflowed", rt.Overflowed},
		{"simAbandoned", rt.Abandoned},
		{"simEpoch", rt.Epoch},
	} {
		t.appendTo(constantsFile, fmt.Sprintf("const %s = %d", c.name, c.value))
	}
	t.appendTo(constantsFile, fmt.Sprintf("const SimStdRoots = %q", t.stdRoots()))
}

// stdRoots lists the top folders of the standard library. Under -trimpath they
// are all that tells its files from a user's.
func (t *tree) stdRoots() string {
	entries, err := os.ReadDir(t.src)
	if err != nil {
		t.errs = append(t.errs, err)
	}
	var roots []string
	for _, e := range entries {
		if !strings.Contains(e.Name(), ".") {
			roots = append(roots, e.Name())
		}
	}
	return strings.Join(roots, " ")
}
