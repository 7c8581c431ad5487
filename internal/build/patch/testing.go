package patch

// patchTesting lets a run have a testing.T of its own, a stand-in, which reports
// to the engine. A real test's T behaves as it always does.
func patchTesting(t *tree) {
	const file = "testing/testing.go"
	t.link("testing")
	t.add("testing/sim.go")
	t.replace(file, "common", "isSynctest bool", "$0; simRoot bool")

	t.enter(file, "tRunner", "if t.simulated() { Sim.Begin(t.simSubtest()) }")
	t.replace(file, "tRunner", "err := recover()", "$0; if err != nil && t.simulated() { panic(err) }")
	for method, code := range map[string]string{
		"log":     "Sim.Log(s); return",
		"Helper":  "Sim.Helper(); return",
		"Cleanup": "Sim.Cleanup(c.simCleanUp)",
		"Fail":    `Sim.Fail(c.simSubtest(), "")`,
		"Error":   "Sim.Fail(c.simSubtest(), fmt.Sprintln(args...)); c.Fail(); return",
		"Errorf":  "Sim.Fail(c.simSubtest(), fmt.Sprintf(format, args...)); c.Fail(); return",
		"Fatal":   "Sim.Fail(c.simSubtest(), fmt.Sprintln(args...)); c.FailNow()",
		"Fatalf":  "Sim.Fail(c.simSubtest(), fmt.Sprintf(format, args...)); c.FailNow()",
		"SkipNow": "Sim.Skip(c.simSubtest())",
		"Setenv":  "Sim.Setenv(c, key, value); return",
		"Chdir":   "Sim.Chdir(c, dir); return",

		"runCleanup":      "Sim.Returned()",
		"makeArtifactDir": "return c.makeTempDir()", // -artifacts would keep one for each run
	} {
		t.enter(file, "common."+method, "if c.simulated() { "+code+" }")
	}
	t.enter(file, "outputWriter.writeLine", "if o.c.simulated() { Sim.Log(string(b)); return }")
	t.replace(file, "common.makeTempDir", "os.MkdirTemp", "c.simMkdirTemp")
	t.replace(file, "common.makeTempDir", "c.Helper()", "if !c.simulated() { $0 }") // the engine would take the test for the helper

	// Stand-ins stay out of the process's books, which a run that is cut short would leave unbalanced.
	const unlessSimulated = "if !t.simulated() { $0 }"
	t.replace(file, "tRunner", "numFailed.Add(1)", unlessSimulated)
	t.replace(file, "tRunner", "parallelStop.Add(1)", unlessSimulated)
	t.replace(file, "T.Parallel", "parallelStart.Add(1)", unlessSimulated)
	t.replace(file, "T.Run", "shouldFailFast()", "t.simLeavesOut(testName) || !t.simulated() && $0")
	t.enter(file, "T.Parallel", "if t.simulated() { Sim.Parallel(t.name) }")
	for _, function := range []string{"tRunner", "T.Parallel", "T.Run"} {
		t.replaceAll(file, function, "running.", "t.simRunning().")
	}

	const traceback = "runtime/traceback.go"
	t.add("runtime/sim_callers.go")
	t.after(traceback, "callers", "gp := getg()", "; simFlags := simUnwindFlags()") // before it leaves the goroutine's stack
	t.after(traceback, "callers", "unwindSilentErrors", "|simFlags")
	t.after(traceback, "tracebackPCs", "f := u.frame.fn", "; simEndAtTest(u)")

	const synctest = "testing/synctest/synctest.go"
	t.replace(synctest, "Test", "synctest.Run(", "testing.SimBubble(synctest.Run, ")
	t.enter(synctest, "Wait", "if testing.SimInside() { testing.Sim.Settle(); return }")

	// These do nothing unless the binary is an adopted one.
	t.enter(file, "MainStart", "if SimAdopt != nil { tests, fuzzTargets, examples = SimAdopt(tests), nil, nil }") // which would run for real
	t.enter("testing/allocs.go", "AllocsPerRun", `simRefuse("testing.AllocsPerRun would count the simulation's allocations")`)
	t.enter("testing/benchmark.go", "Benchmark", `simRefuse("testing.Benchmark measures real time")`)
}
