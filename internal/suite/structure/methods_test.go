package structure

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// maxMethods is about what a reader can hold in mind. Promoted methods count,
// since embedding the parts of a large type leaves it as large to its callers.
const maxMethods = 60

// patchedName matches the complaints about a name that the patch adds to the
// standard library, and about what is declared with one.
var patchedName = regexp.MustCompile(`undefined: \w+\.(Sim|Racelab)\w*$|invalid type`)

// A loader type-checks the declarations of the module's packages from source,
// as files with the racelab tag compile only on the patched library.
type loader struct {
	tree     fs.FS
	files    map[string][]string // by folder, without tests
	outside  types.Importer
	packages map[string]*types.Package
}

func (l *loader) Import(importPath string) (*types.Package, error) {
	dir, own := strings.CutPrefix(importPath, module+"/")
	if !own {
		return l.outside.Import(importPath)
	}
	if pkg := l.packages[dir]; pkg != nil {
		return pkg, nil
	}
	positions := token.NewFileSet()
	var parsed []*ast.File
	for _, name := range l.files[dir] {
		text, err := fs.ReadFile(l.tree, name)
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, syntax)
	}
	var errs []error
	config := types.Config{Importer: l, IgnoreFuncBodies: true, Error: func(err error) {
		if !patchedName.MatchString(err.Error()) {
			errs = append(errs, err)
		}
	}}
	l.packages[dir], _ = config.Check(importPath, positions, parsed, nil)
	return l.packages[dir], errors.Join(errs...)
}

// newLoader selects the files that build with tags.
func newLoader(t *testing.T, tree fs.FS, tags []string) *loader {
	l := &loader{tree: tree, files: map[string][]string{}, packages: map[string]*types.Package{}}
	context := build.Default
	context.BuildTags, context.JoinPath = tags, path.Join
	context.OpenFile = func(name string) (io.ReadCloser, error) { return tree.Open(name) }
	imports := map[string]bool{"unsafe": true} // so that go list always has an argument
	for _, file := range sourceFiles(t, tree) {
		selected, err := context.MatchFile(file.dir(), path.Base(file.name))
		if err != nil {
			t.Fatal(err)
		}
		if !selected || file.isTest() {
			continue
		}
		l.files[file.dir()] = append(l.files[file.dir()], file.name)
		for _, imported := range file.outside {
			imports[imported] = true
		}
	}
	l.outside = compiledPackages(t, slices.Sorted(maps.Keys(imports)))
	return l
}

// compiledPackages imports from the go command's build cache. A package that
// the command cannot find is an error only when it is imported.
func compiledPackages(t *testing.T, importPaths []string) types.Importer {
	list := exec.Command("go", append([]string{"list", "-e", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, importPaths...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		importPath, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[importPath] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(importPath string) (io.ReadCloser, error) {
		return os.Open(exports[importPath])
	})
}

func countMethods(typ types.Type) int {
	if !types.IsInterface(typ) {
		typ = types.NewPointer(typ)
	}
	return types.NewMethodSet(typ).Len()
}

func methodFaults(t *testing.T, tree fs.FS, tags ...string) (faults []string) {
	l := newLoader(t, tree, tags)
	for _, dir := range slices.Sorted(maps.Keys(l.files)) {
		if !within("internal", dir) {
			continue
		}
		pkg, err := l.Import(module + "/" + dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			declared, isType := pkg.Scope().Lookup(name).(*types.TypeName)
			if !isType {
				continue
			}
			if n := countMethods(declared.Type()); n > maxMethods {
				faults = append(faults, fmt.Sprintf("%s.%s has %d methods; the most is %d", dir, name, n, maxMethods))
			}
		}
	}
	return faults
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	t.Run("stock", func(t *testing.T) { reportFaults(t, methodFaults(t, checkout)) })
	t.Run("racelab", func(t *testing.T) { reportFaults(t, methodFaults(t, checkout, "racelab")) })
}

func TestAMethodTooManyIsFound(t *testing.T) {
	methods := func(receiver, prefix string, n int) (text string) {
		for i := range n {
			text += fmt.Sprintf("\nfunc (%s) %s%d() {}", receiver, prefix, i)
		}
		return text
	}
	tree := treeOf(map[string]string{
		"internal/a/a.go":      "package a; type Part struct{}; type full struct{}" + methods("*Part", "hidden", 30) + methods("full", "M", 60),
		"internal/a/tagged.go": "//go:build racelab\n\npackage a" + methods("*full", "tagged", 1),
		"internal/b/b.go": `package b; import ("io"; "@/internal/a")
			type middle struct{ *a.Part }
			type whole[T any] struct{ middle; io.Closer }
			type composed struct{ part a.Part }` + methods("*whole[T]", "own", 30) + methods("composed", "own", 31),
	})
	whole := "internal/b.whole has 61 methods; the most is 60"
	wantFaults(t, methodFaults(t, tree), whole)
	wantFaults(t, methodFaults(t, tree, "racelab"), "internal/a.full has 61 methods; the most is 60", whole)
}
