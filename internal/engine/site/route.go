package site

import (
	"path"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// A Route says what may stand between an operation and its site. An operation
// that any other library code performs has no site, and is not a point: the
// library's lazily filled caches would make a first run differ from later ones.
type Route uint8

// Each trace.Family is a Route too.
const (
	Direct     = Route(trace.Direct)
	Channels   = Route(trace.Channels)
	AnyLibrary = Route(trace.AnyLibrary) // the engine included

	MapWalks     = Route(trace.NumFamilies)
	MapUses      = MapWalks + 1
	WeakPointers = MapWalks + 2
	OnceCalls    = MapWalks + 3
	Libraries    = MapWalks + 4 // all of the standard library, but not the engine
	SystemCalls  = MapWalks + 5 // package syscall, and x/sys
	forbidden    = MapWalks + 6 // finds only the function given to Hide

	// IntoLibrary, added to a route, lets it end at a line of an open package.
	IntoLibrary Route = 1 << 4

	routeBits = 5
)

// transparent lists, for each route, the packages and files that it passes through.
var transparent = [IntoLibrary][]string{
	trace.Channels: {"reflect"},
	trace.Syncs:    {"sync"},
	trace.Atomics:  {"sync/atomic"},
	trace.Timers:   {"time"},
	trace.Contexts: {"context"},
	MapWalks:       {"maps", "slices", "iter", "sync", "internal/sync"},
	MapUses:        {"maps", "net/http/header.go", "net/textproto/header.go", "net/url"},
	WeakPointers:   {"weak"},
	OnceCalls:      {"sync/once.go"},
	SystemCalls:    {"syscall"},
}

// openPackages may have points inside. Their shared state is in the objects that
// they make, so a seed gives the same run first in its process and after others.
// internal/suite/determinism must show that for a package before it joins them.
var openPackages = []string{
	"context", "crypto/tls", "database/sql", "io", "log", "log/slog", "net",
	"net/http", "net/http/httptest", "net/http/httputil", "net/http/internal/http2",
}

func isOpen(pkg, file string) bool {
	name := path.Base(file)
	cache := pkg == "crypto/tls" && name == "cache.go" // of certificates, until the collector takes them
	patch := name == "sim.go" || strings.HasPrefix(name, "sim_")
	return slices.Contains(openPackages, pkg) && !cache && !patch
}

func (r Route) passes(pkg, file string) bool {
	if r == Libraries {
		return pkg != "testing/internal/testdeps" // it logs the files that a test opens, and flushes now and then
	}
	through := transparent[r]
	return layout.IsRuntime(pkg) || slices.Contains(through, pkg) || slices.Contains(through, pkg+"/"+path.Base(file))
}

// WrapsSyscall reports whether a function is one of x/sys's, whose lines tell a reader no more than package syscall's.
func WrapsSyscall(function string) bool { return strings.HasPrefix(function, "golang.org/x/sys/unix.") }

// resolve says what a return address means on a route: a site, nil for library
// code, or unknown if the caller decides.
func resolve(pc uintptr, route Route) *Site {
	intoLibrary := route&IntoLibrary != 0
	route &^= IntoLibrary
	found := unknown
	rt.Frames(pc, func(function, file string, line int) {
		if found != unknown {
			return
		}
		switch role, pkg := RoleOf(file); {
		case route == forbidden:
			if function == hidden.forbidden {
				found = Nowhere
			}
		case role == layout.Generated && route == Direct && strings.HasPrefix(function, "type:."):
			found = nil // how often a map hashes and compares its keys depends on its random seed
		case role == layout.Generated, route == AnyLibrary && !role.IsProgram():
		case role == layout.Standard && route.passes(pkg, file):
		case route == SystemCalls && WrapsSyscall(function):
		case role.IsProgram(), role == layout.Standard && intoLibrary && isOpen(pkg, file):
			found = Intern(trace.Site{File: file, Line: line, Func: function})
		case route == Route(trace.Syncs) && !intoLibrary && path.Dir(file) == hidden.dir:
			found = Hidden
		default:
			found = nil
		}
	})
	return found
}
