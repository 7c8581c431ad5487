package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/protocol"
)

// patchStartUp lets another process read what this one's init functions and
// TestMain did. Package startup is the other side. patchRandomness and patchMaps
// have the edits that start-up shares with worlds.
func patchStartUp(t *tree) {
	t.add("runtime/sim_startup.go")
	t.appendTo(constantsFile, fmt.Sprintf("const simStartUpVariable, simOwnStartUp, simSteadyStartUp, simBaseOption = %q, %q, %q, %q",
		protocol.EnvStartUp, rt.OwnStartUp, rt.SteadyStartUp, layout.Module+"/sim.Base\x00"))
	t.appendTo(constantsFile, fmt.Sprintf("const simReadClock, simReadPid, simDrewNumber, simDrewSecret, simSteadyUnit = %d, %d, %d, %d, %d",
		rt.ReadClock, rt.ReadPid, rt.DrewNumber, rt.DrewSecret, rt.SteadyUnit))
	t.after("runtime/proc.go", "doInit1", "(unsafe.Pointer(&p))", "; simStartUpEnters(f)")
	t.after("runtime/proc.go", "main", "fn := main_main", "; simStartUpEnters(fn)")
	t.link("testing")
	t.enter("testing/testing.go", "M.Run", "simStartUpEnds()")

	t.enter("runtime/time.go", "time_runtimeNow", "if simStartingUp() && getg().bubble == nil { return simStartUpNow() }")
	t.enter("runtime/time.go", "timeSleep", "if simStartingUp() && ns > 0 { simStartUp.slept += ns }")
	t.link("time")
	t.add("time/sim_startup.go")
	t.replace("time/time.go", "Time.Sub", "subMono(t.ext, u.ext)", "subMono(t.simReading(), u.simReading())")

	patchStartUpPid(t)

	t.link("os")
	t.add("os/sim_startup.go")
	act := func(what rt.Act, name string) string { return fmt.Sprintf("simStartUpActs(%d, %s)", what, name) }
	t.enter("os/file.go", "OpenFile", "if flag&(O_WRONLY|O_RDWR|O_CREATE) != 0 { "+act(rt.Wrote, "name")+" }")
	t.enter("os/file.go", "Mkdir", act(rt.MadeFolder, "name"))
	t.enter("os/file.go", "Rename", act(rt.Wrote, "newpath"))
	t.enter("os/tempfile.go", "nextRandom", act(rt.InventedName, `""`))
	t.enter("os/exec.go", "StartProcess", act(rt.Started, "name")+"; if err := racelabRefusePid(name, argv); err != nil { return nil, err }")
	t.enter("syscall/syscall_unix.go", "Connect", act(rt.Connected, `""`))
	t.enter("syscall/syscall_unix.go", "Bind", act(rt.Bound, `""`))
}

// patchStartUpPid gives start-up another process's pid, and makes that number mean this process.
func patchStartUpPid(t *tree) {
	t.link("syscall")
	t.add("syscall/sim_startup.go", "syscall/sim_startup_linux.go")
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		t.after("syscall/zsyscall_"+platform+".go", "Getpid", "pid = int(r0)", "; if simStartingUp() { pid = racelabStartUpPid(pid) }")
	}
	for _, arch := range []string{"amd64", "arm64"} {
		t.enter("syscall/zsyscall_darwin_"+arch+".go", "kill", "pid = racelabRealPid(pid)")
		t.after("syscall/zsyscall_linux_"+arch+".go", "Sysinfo", "unsafe.Pointer(info)), 0, 0)", "; if e1 == 0 && simStartingUp() { racelabHoldUptime(info) }")
	}
	t.enter("syscall/syscall_linux.go", "RawSyscall6", "if RacelabBorrowedPid != 0 && racelabSignals(trap) { a1 = uintptr(racelabRealPid(int(int32(a1)))) }")
	t.enter("syscall/syscall.go", "ByteSliceFromString", "if RacelabBorrowedPid != 0 { s = racelabRealProc(s) }")
	t.add("os/sim_startup_linux.go", "os/sim_startup_other.go")
	t.replace("os/file.go", "ReadFile", "defer f.Close()", "$0; if racelabSamplesSelf(name) { return racelabIdleStat(f) }")
}
