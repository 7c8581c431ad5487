package patch

import "github.com/racelab/racelab/internal/model/trace"

// patchStatistics has the engine answer for the collector, the threads, the
// goroutines and the time zone. It precedes patchScheduler, which turns the hooks off in GC.
func patchStatistics(t *tree) {
	const profiles = "runtime/mprof.go"
	t.add("runtime/sim_process.go")
	t.enter("runtime/mstats.go", "ReadMemStats", inProcess(notice(trace.Statistics)+"; *m = RacelabProcess.MemStats(); return"))
	t.enter("runtime/mstats.go", "readGCStats", inProcess("simGCStats(pauses); return"))
	t.after("runtime/metrics.go", "readMetrics", "metricsUnlock()", "; "+inProcess(notice(trace.Statistics)+"; simMetrics(samplesp, len)"))
	t.enter("runtime/mgc.go", "GC", "if simProgram() && !RacelabProcess.Collect() { simCollected(); return }")
	t.enter("runtime/mgcpacer.go", "setGCPercent", inProcess("return int32(RacelabProcess.SetGCPercent(int(in)))"))
	t.enter("runtime/mgcpacer.go", "setMemoryLimit", inProcess("return RacelabProcess.SetMemoryLimit(in)"))
	t.enter("runtime/debug.go", "NumGoroutine", inProcess("return RacelabProcess.NumGoroutine()"))
	t.enter("runtime/debug.go", "NumCgoCall", inProcess("return 0"))
	t.enter(profiles, "threadCreateProfileInternal", inProcess("return simThreadProfile(size, copyFn)"))
	t.enter(profiles, "goroutineProfileWithLabels", inProcess("return simGoroutineProfile(p, labels)"))
	t.enter(profiles, "Stack", inProcess("return copy(buf, RacelabProcess.Dump(all))"))

	t.link("time")
	t.add("time/sim_zone.go")
	t.enter("time/zoneinfo.go", "Location.get", "if l == &localLoc && simActive() { return &racelabZone }")
}

// inProcess returns code that runs only in a simulated process.
func inProcess(code string) string { return "if simProgram() { " + code + " }" }
