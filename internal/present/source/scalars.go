package source

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/racelab/racelab/internal/model/trace"
)

var scalarKinds = map[types.BasicKind]reflect.Kind{
	types.Bool: reflect.Bool, types.Float32: reflect.Float32, types.Float64: reflect.Float64,
	types.Int: reflect.Int, types.Int8: reflect.Int8, types.Int16: reflect.Int16, types.Int32: reflect.Int32, types.Int64: reflect.Int64,
	types.Uint: reflect.Uint, types.Uint8: reflect.Uint8, types.Uint16: reflect.Uint16, types.Uint32: reflect.Uint32, types.Uint64: reflect.Uint64,
}

type fileLine struct {
	file string
	line int
}

var checked = struct {
	sync.Mutex
	written map[fileLine]reflect.Kind
}{written: map[fileLine]reflect.Kind{}}

// WrittenKinds returns for each line the kind of the one number or bool that it assigns to, or else
// reflect.Invalid. It reads only a line's own package, so it knows no imported type.
func WrittenKinds(sites []trace.Site) (kinds []reflect.Kind) {
	checked.Lock()
	defer checked.Unlock()
	wanted := map[string][]fileLine{} // by folder
	for _, at := range sites {
		line := fileLine{filepath.Clean(at.File), at.Line}
		if _, known := checked.written[line]; !known && Name(at, trace.OpWrite) != "" {
			checked.written[line] = reflect.Invalid
			wanted[filepath.Dir(line.file)] = append(wanted[filepath.Dir(line.file)], line)
		}
	}
	for folder, lines := range wanted {
		checkFolder(folder, lines, checked.written)
	}
	for _, at := range sites {
		kinds = append(kinds, checked.written[fileLine{filepath.Clean(at.File), at.Line}])
	}
	return kinds
}

// checkFolder leaves out the tests and the function bodies that the lines do not need, which are most of a large package.
func checkFolder(folder string, lines []fileLine, written map[fileLine]reflect.Kind) {
	positions, packages := token.NewFileSet(), map[string][]*ast.File{}
	inTests := slices.ContainsFunc(lines, func(l fileLine) bool { return strings.HasSuffix(l.file, "_test.go") })
	entries, _ := os.ReadDir(folder) // without source there are no values
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), "_test.go") && !inTests {
			continue
		}
		// A file for another platform may give a name another type.
		if ours, _ := build.Default.MatchFile(folder, entry.Name()); !ours {
			continue
		}
		name := filepath.Join(folder, entry.Name())
		file, err := parser.ParseFile(positions, name, strings.Join(read(name), "\n"), parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, decl := range file.Decls {
			from, to := positions.Position(decl.Pos()), positions.Position(decl.End())
			isWithin := func(l fileLine) bool { return l.file == from.Filename && from.Line <= l.line && l.line <= to.Line }
			if function, ok := decl.(*ast.FuncDecl); ok && !slices.ContainsFunc(lines, isWithin) {
				function.Body = nil
			}
		}
		packages[file.Name.Name] = append(packages[file.Name.Name], file)
	}
	for name, files := range packages {
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		config := types.Config{Error: func(error) {}} // every import is one
		_, _ = config.Check(name, positions, files, info)
		for _, file := range files {
			for node := range ast.Preorder(file) {
				if target := soleTarget(node); target != nil {
					at := positions.Position(target.End())
					written[fileLine{at.Filename, at.Line}] = kindOf(info.TypeOf(target))
				}
			}
		}
	}
}

func soleTarget(node ast.Node) ast.Expr {
	switch n := node.(type) {
	case *ast.IncDecStmt:
		return n.X
	case *ast.AssignStmt:
		if n.Tok != token.DEFINE && len(n.Lhs) == 1 {
			return n.Lhs[0]
		}
	}
	return nil
}

func kindOf(t types.Type) reflect.Kind {
	if t == nil {
		return reflect.Invalid
	}
	basic, ok := t.Underlying().(*types.Basic)
	if !ok {
		return reflect.Invalid
	}
	return scalarKinds[basic.Kind()]
}
