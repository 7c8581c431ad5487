//go:build !racelab

package twin

// instrumented reports whether this binary was built on the patched runtime.
const instrumented = false
