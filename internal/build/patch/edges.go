package patch

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchEdges exposes what the compiler's -d=libfuzzer adds to the program: a
// counter at each branch, and a call before each comparison.
func patchEdges(t *tree) {
	const hooks = "internal/fuzz/trace.go"
	t.add("runtime/sim_edges.go", "internal/fuzz/sim.go")
	t.link("internal/fuzz")
	t.appendTo("internal/fuzz/sim.go", fmt.Sprintf("const simCallCompare = %d", rt.CallCompare))
	for _, fn := range t.funcs(hooks) {
		if strings.Contains(fn.Name.Name, "Cmp") {
			t.enter(hooks, fn.Name.Name, "simCompare()")
		}
	}
}
