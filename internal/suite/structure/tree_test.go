package structure

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "github.com/racelab/racelab"

var checkout = os.DirFS("../../..")

// A sourceFile is a Go file. Its paths are relative to the module's root.
type sourceFile struct {
	name    string
	own     []string // the module's packages that it imports
	outside []string // the rest, by import path
}

func (f sourceFile) dir() string { return path.Dir(f.name) }

func (f sourceFile) isTest() bool { return strings.HasSuffix(f.name, "_test.go") }

// sourceFiles disregards build constraints, so what holds for its files holds
// on every platform, with and without the racelab tag.
func sourceFiles(t *testing.T, tree fs.FS) []sourceFile {
	t.Helper()
	var files []sourceFile
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		file, err := readImports(tree, name)
		files = append(files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(files) == 0 {
		t.Fatal("the tree has no Go files")
	}
	return files
}

func readImports(tree fs.FS, name string) (sourceFile, error) {
	file := sourceFile{name: name}
	text, err := fs.ReadFile(tree, name)
	if err != nil {
		return file, err
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if err != nil {
		return file, err
	}
	for _, spec := range syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if dir, own := strings.CutPrefix(imported, module+"/"); own {
			file.own = append(file.own, dir)
		} else {
			file.outside = append(file.outside, imported)
		}
	}
	return file, nil
}

func within(folder, dir string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") }

// treeOf makes a tree from files' texts, in which @ stands for the module's path.
func treeOf(files map[string]string) fs.FS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "@", module))}
	}
	return tree
}

func wantFaults(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("found:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func reportFaults(t *testing.T, faults []string) {
	t.Helper()
	for _, fault := range faults {
		t.Error(fault)
	}
}
