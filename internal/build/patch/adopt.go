package patch

// patchTesting hands each test to the engine.
func patchTesting(t *tree) {
	const file = "testing/testing.go"
	t.add("testing/sim.go")
	t.replace(file, "common", "isSynctest bool", "$0; simRoot bool")
	t.enter(file, "MainStart", "tests = simAdopt(tests)")

	t.enter(file, "tRunner", "if t.simulated() { Sim.Begin(t.name) }")
	t.replace(file, "tRunner", "err := recover()", "$0; if err != nil && t.simulated() { panic(err) }")
	t.replace(file, "tRunner", "numFailed.Add(1)", "if !t.simulated() { $0 }")
	for method, code := range map[string]string{
		"log":     "Sim.Log(s); return",
		"Helper":  "Sim.Helper(); return",
		"Cleanup": "Sim.Cleanup(c.simCleanUp)",
		"Fail":    `Sim.Fail(c.name, "")`,
		"Error":   "Sim.Fail(c.name, fmt.Sprintln(args...)); c.Fail(); return",
		"Errorf":  "Sim.Fail(c.name, fmt.Sprintf(format, args...)); c.Fail(); return",
		"Fatal":   "Sim.Fail(c.name, fmt.Sprintln(args...)); c.FailNow()",
		"Fatalf":  "Sim.Fail(c.name, fmt.Sprintf(format, args...)); c.FailNow()",
		"SkipNow": "Sim.Skip(c.name)",
	} {
		t.enter(file, "common."+method, "if c.simulated() { "+code+" }")
	}
	t.enter(file, "outputWriter.writeLine", "if o.c.simulated() { Sim.Log(string(b)); return }")
	t.enter("testing/allocs.go", "AllocsPerRun", `simRefuse("testing.AllocsPerRun would count the simulation's allocations")`)
	t.enter("testing/benchmark.go", "Benchmark", `simRefuse("testing.Benchmark measures real time")`)

	const synctest = "testing/synctest/synctest.go"
	t.replace(synctest, "Test", "synctest.Run(", "testing.SimBubble(synctest.Run, ")
	t.enter(synctest, "Wait", "if testing.Sim.Inside() { testing.Sim.Settle(); return }")
}
