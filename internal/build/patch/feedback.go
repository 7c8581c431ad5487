package patch

// patchFeedback passes on what the compiler's instrumentation for fuzzing sees.
// Every test binary links internal/fuzz, whose hooks for it are empty.
func patchFeedback(t *tree) {
	const hooks = "internal/fuzz/trace.go"
	t.add("runtime/sim_feedback.go", "internal/fuzz/sim.go")
	for _, bytes := range []string{"1", "2", "4", "8"} {
		for _, kind := range []string{"Cmp", "ConstCmp"} {
			t.enter(hooks, "libfuzzerTrace"+kind+bytes, "simCompared(fakePC, uint64(arg0), uint64(arg1))")
		}
	}
	t.enter(hooks, "libfuzzerHookStrCmp", "simComparedText(fakePC, arg0, arg1)")
}
