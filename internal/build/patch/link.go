package patch

import (
	"fmt"
	"path"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// link lets a package of the standard library call the patched runtime. Any
// number of topics may ask for the same one.
func (t *tree) link(dir string) {
	file := dir + "/sim_link.go"
	if t.files[file] != nil {
		return
	}
	t.create(file, t.payload("sim_link.go"))
	t.replace(file, "", "package linked", "package "+path.Base(strings.TrimSuffix(dir, "/v2")))
}

// call returns the code that tells the engine about an operation on an object.
func call[Op trace.Op | rt.Call](op Op, object string) string {
	return fmt.Sprintf("simCall(%d, simPointer(%s), 0)", op, object)
}

// notice returns the code that reports the use of a feature which a world
// replaces. It yields 1 if the caller is in a world and outside the standard library.
func notice(f trace.Feature) string {
	return fmt.Sprintf("simCall(%d, nil, %d)", rt.CallNotice, f)
}
