package process

import (
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// debugKey is the one variable that must reach the real process: Go's own packages take their settings from it.
const debugKey = "GODEBUG"

// variable is the state of one in the environment.
type variable struct {
	value string
	set   bool
}

func (s variable) apply(key string) {
	// Neither can fail, for a valid key and value.
	if s.set {
		_ = syscall.Setenv(key, s.value)
	} else {
		_ = syscall.Unsetenv(key)
	}
}

func valueOf(entry, key string) (string, bool) {
	name, value, ok := strings.Cut(entry, "=")
	return value, ok && (name == key || runtime.GOOS == "windows" && strings.EqualFold(name, key))
}

// Getenv is syscall.Getenv.
func (syscallHooks) Getenv(key string) (string, bool) {
	ps, p := look()
	defer rt.Leave()
	return ps.getenv(p, key)
}

func (ps *processes) getenv(p *Process, key string) (string, bool) {
	if p == nil || p.env == nil && ps.machineDebug == nil {
		return syscall.Getenv(key)
	}
	for _, entry := range ps.environ(p) {
		if value, ok := valueOf(entry, key); ok {
			return value, true
		}
	}
	return "", false
}

// Environ is syscall.Environ.
func (syscallHooks) Environ() []string {
	ps, p := look()
	defer rt.Leave()
	if p == nil {
		return syscall.Environ()
	}
	return slices.Clone(ps.environ(p))
}

func (ps *processes) environ(p *Process) []string {
	if p.env == nil {
		p.env = syscall.Environ()
		if ps.machineDebug != nil {
			p.env = with(p.env, debugKey, *ps.machineDebug)
		}
		rt.RaceRelease(unsafe.Pointer(ps))
	}
	rt.RaceAcquire(unsafe.Pointer(ps))
	return p.env
}

// Setenv is syscall.Setenv.
func (syscallHooks) Setenv(key, value string) error {
	if key == "" || strings.ContainsAny(key, "=\x00") || strings.Contains(value, "\x00") {
		return syscall.EINVAL
	}
	change(key, variable{value, true})
	return nil
}

// Unsetenv is syscall.Unsetenv.
func (syscallHooks) Unsetenv(key string) error {
	change(key, variable{})
	return nil
}

// Clearenv is syscall.Clearenv.
func (syscallHooks) Clearenv() {
	change(debugKey, variable{})
	_, p := enter()
	p.env = []string{}
	rt.Leave()
}

func change(key string, to variable) {
	ps, p := enter()
	defer rt.Leave()
	ps.inheritNow(p)
	p.env = with(ps.environ(p), key, to)
	rt.RaceRelease(unsafe.Pointer(ps))
	if key != debugKey {
		return
	}
	if ps.machineDebug == nil {
		value, set := syscall.Getenv(key)
		ps.machineDebug = &variable{value, set}
	}
	to.apply(key)
}

// with returns a copy of env, never nil, with one variable changed.
func with(env []string, key string, to variable) []string {
	changed := make([]string, 0, len(env)+1)
	for _, entry := range env {
		if _, same := valueOf(entry, key); !same {
			changed = append(changed, entry)
		}
	}
	if to.set {
		changed = append(changed, key+"="+to.value)
	}
	return changed
}
