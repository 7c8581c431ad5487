package globals

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
)

// owner says who a piece of static memory belongs to.
type owner uint8

const (
	nameless    owner = iota // a value such as &T{}, which belongs to whoever leads to it
	ignored                  // it stays shared, and makes nothing else so
	theRuntime               // it stays shared, with all that it leads to
	theProcess               // the real one: the same, but the program may use that too
	eachProcess              // it goes into the image
)

// registries are the parts of the standard library that programs register things
// with, or set defaults in. The rest holds constants, and caches that any number of
// processes can share. A name is a package, a tree of packages or one variable.
var registries = []string{
	"archive/zip", "crypto", "crypto/rand.Reader", "database/sql", "encoding/gob", "expvar", "flag", "go/build.Default",
	"image", "log", "log/slog", "mime", "net.DefaultResolver", "net/http/...", "net/rpc",
}

// ownerOf classifies a variable by its symbol, such as "example.com/a.b".
func ownerOf(name string) owner {
	pkg := packageOf(name)
	switch {
	case strings.Contains(name, "..stmp_"): // an external linker keeps these names
		return nameless
	case pkg == "" || strings.Contains(name, ".."): // C's, the linker's or the compiler's
		return ignored
	case pkg == "sync": // its list of pools leads into the program's variables
		return ignored
	case pkg == "runtime" || pkg == "testing":
		return theRuntime
	case roleOf(pkg) == layout.Engine: // they lead to whatever earlier runs touched
		return ignored
	case roleOf(pkg).IsProgram() || isRegistry(pkg) || slices.Contains(registries, name):
		return eachProcess
	}
	return theProcess
}

func isRegistry(pkg string) bool {
	return slices.ContainsFunc(registries, func(entry string) bool {
		tree, isTree := strings.CutSuffix(entry, "...")
		return pkg == entry || isTree && strings.HasPrefix(pkg+"/", tree)
	})
}

// packageOf returns the import path in a symbol's name, or "" if it has none.
func packageOf(name string) string {
	name, _, _ = strings.Cut(name, "[") // type arguments have paths of their own
	last := strings.LastIndexByte(name, '/') + 1
	dot := strings.IndexByte(name[last:], '.')
	if dot < 0 || strings.ContainsAny(name[:last+dot], ":$") {
		return ""
	}
	return name[:last+dot]
}

var (
	stdRoots = strings.Fields(rt.StdRoots)

	// mainModule may begin like a folder of the standard library.
	mainModule = sync.OnceValue(func() string {
		if info, ok := debug.ReadBuildInfo(); ok {
			return info.Main.Path
		}
		return ""
	})
)

func roleOf(pkg string) layout.Role {
	top, _, _ := strings.Cut(pkg, "/")
	inMain := strings.HasPrefix(strings.TrimSuffix(pkg, "_test")+"/", mainModule()+"/")
	return layout.OfPackage(pkg, !inMain && slices.Contains(stdRoots, top), inMain)
}

// largestClosure is the size from which the allocator puts a header before an object.
const largestClosure = 512

// functionOf returns the function of which an object is a closure, or nil.
func functionOf(object unsafe.Pointer, size uintptr) *runtime.Func {
	if size < unsafe.Sizeof(size) || size > largestClosure {
		return nil
	}
	pc := *(*uintptr)(object)
	if f := runtime.FuncForPC(pc); f != nil && f.Entry() == pc {
		return f
	}
	return nil
}

// outermost returns the function in whose text a closure stands.
func outermost(function string) string {
	name, _, _ := strings.Cut(function, ".func")
	return name
}
