package twin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/racelab/racelab/internal/build/layout"
)

// An input is a file that a twin was built from, as it was then. The stock
// binary does not stand for them all: it lacks tagged files and dead code, and
// a file may be saved between the two builds.
type input struct {
	Path          string
	Size, ModTime int64 // zero for a missing file
	Engine        bool  `json:",omitempty"`
}

func statInput(path string, engine bool) input {
	in := input{Path: path, Engine: engine}
	if info, err := os.Stat(path); err == nil {
		in.Size, in.ModTime = info.Size(), info.ModTime().UnixNano()
	}
	return in
}

func (in input) changed() bool { return statInput(in.Path, in.Engine) != in }

// inputs lists the plan's source files, but for the standard library and the
// module cache, which do not change.
func (p *Plan) inputs() (inputs []input) {
	seen := map[string]bool{"": true, "off": true}
	add := func(path string, engine bool) {
		if !seen[path] && !within(p.Toolchain.GOMODCACHE, path) {
			seen[path] = true
			inputs = append(inputs, statInput(path, engine))
		}
	}
	add(p.Toolchain.GOWORK, false)
	for _, replacement := range p.replaced {
		add(replacement, false)
	}
	for _, pkg := range p.packages {
		if pkg.Standard {
			continue
		}
		if pkg.Module != nil && pkg.Module.GoMod != "" {
			add(absolute(p.Dir, pkg.Module.GoMod), false)
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles, pkg.CFiles, pkg.CXXFiles,
			pkg.HFiles, pkg.SFiles, pkg.SysoFiles, pkg.EmbedFiles) {
			if !filepath.IsAbs(name) { // else generated, in Go's build cache
				add(filepath.Join(pkg.Dir, name), pkg.role() == layout.Engine)
			}
		}
	}
	return inputs
}

const inputsFile = "inputs.json"

func writeInputs(entry string, inputs []input) error {
	data, err := json.Marshal(inputs)
	if err != nil {
		return err
	}
	return ensureFile(filepath.Join(entry, inputsFile), data)
}

func readInputs(entry string) (inputs []input, ok bool) {
	data, err := os.ReadFile(filepath.Join(entry, inputsFile))
	ok = err == nil && json.Unmarshal(data, &inputs) == nil
	return inputs, ok
}
