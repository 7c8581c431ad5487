//go:build !racelab && linux && (amd64 || arm64)

package syscalls

// The stock standard library has no hooks.
func install()          { _ = hooks{} }
func hearAllCalls(bool) {}
