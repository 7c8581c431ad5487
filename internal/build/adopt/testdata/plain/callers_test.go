package plain

import (
	"runtime"
	"slices"
	"testing"
)

// Loggers count frames to find who called them.
func TestPassCallers(t *testing.T) {
	want := []string{"testing.tRunner", "runtime.goexit"}
	if got := callersOfCaller(); !slices.Equal(got, want) {
		t.Errorf("the test's callers are %v", got)
	}
	if pc, _, _, _ := runtime.Caller(len(want)); runtime.FuncForPC(pc).Name() != "runtime.goexit" {
		t.Errorf("the outermost caller is %s", runtime.FuncForPC(pc).Name())
	}
	if _, file, _, ok := runtime.Caller(len(want) + 1); ok {
		t.Errorf("the stack goes on in %s", file)
	}
	t.Run("subtest", func(t *testing.T) {
		if got := callersOfCaller(); !slices.Equal(got, want) {
			t.Errorf("the subtest's callers are %v", got)
		}
	})
}

func callersOfCaller() (names []string) {
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append(names, frame.Function)
	}
	return names
}
