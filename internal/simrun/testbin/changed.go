package testbin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/twin"
)

// moduleFiles decide the versions of all dependencies.
var moduleFiles = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}

// Affected returns those of the packages whose tests the changes since a git revision can affect.
func Affected(ctx context.Context, packages []Package, tags, revision string) ([]Package, error) {
	files, err := changedFiles(ctx, revision)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(file string) bool { return slices.Contains(moduleFiles, filepath.Base(file)) }) {
		return packages, nil
	}
	sources, err := listSources(ctx, packages, tags)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p Package) bool {
		return !slices.ContainsFunc(files, func(file string) bool { return sources.affects(file, p) })
	}), nil
}

// changedFiles returns absolute paths. It counts edits that are not committed, and new files that git does not ignore.
func changedFiles(ctx context.Context, revision string) (files []string, _ error) {
	root, err := commandOutput(ctx, "", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	root = strings.TrimRight(root, "\r\n")
	edited, err := commandOutput(ctx, root, "git", "diff", "--name-only", "--no-renames", "-z", "--end-of-options", revision, "--")
	if err != nil {
		return nil, fmt.Errorf("%w\na shallow checkout may lack the revision: fetch it first", err)
	}
	added, err := commandOutput(ctx, root, "git", "ls-files", "--others", "--exclude-standard", "-z")
	for name := range strings.FieldsFuncSeq(edited+added, func(r rune) bool { return r == 0 }) {
		files = append(files, filepath.Join(realPath(root), name))
	}
	return files, err
}

func commandOutput(ctx context.Context, dir, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), twin.TempEnv()...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// sources says which folders and embedded files go into each test binary.
type sources struct {
	packageIn map[string]string   // import paths, by folder
	embedders map[string][]string // import paths, by file
	links     map[string][]string // import paths, by that of the package under test
}

func listSources(ctx context.Context, packages []Package, tags string) (*sources, error) {
	args := []string{"list", "-e", "-test", "-deps", "-json=ImportPath,Name,Dir,Deps,EmbedFiles", "-tags=" + tags, "--"}
	for _, p := range packages {
		args = append(args, p.ImportPath)
	}
	out, err := commandOutput(ctx, "", "go", args...)
	s := &sources{map[string]string{}, map[string][]string{}, map[string][]string{}}
	withoutVariant := func(path string) string { return strings.Fields(path)[0] }
	for decoder := json.NewDecoder(strings.NewReader(out)); err == nil && decoder.More(); {
		var p struct {
			ImportPath, Name, Dir string
			Deps, EmbedFiles      []string
		}
		if err = decoder.Decode(&p); err != nil {
			break
		}
		if tested, ok := strings.CutSuffix(p.ImportPath, ".test"); ok && p.Name == "main" {
			for _, dep := range p.Deps {
				s.links[tested] = append(s.links[tested], withoutVariant(dep))
			}
			continue
		}
		dir := realPath(p.Dir)
		if !strings.HasSuffix(p.Name, "_test") {
			s.packageIn[dir] = withoutVariant(p.ImportPath)
		}
		for _, name := range p.EmbedFiles {
			file := filepath.Join(dir, name)
			s.embedders[file] = append(s.embedders[file], withoutVariant(p.ImportPath))
		}
	}
	return s, err
}

func (s *sources) affects(file string, p Package) bool {
	isLinked := func(path string) bool { return path == p.ImportPath || slices.Contains(s.links[p.ImportPath], path) }
	dir, own := filepath.Dir(file), realPath(p.Dir)
	const testdata = string(filepath.Separator) + "testdata" + string(filepath.Separator)
	switch above, _, isData := strings.Cut(file, testdata); {
	case slices.ContainsFunc(s.embedders[file], isLinked):
		return true
	case isData && !isBelow(own, above+testdata): // the packages below its parent may share it
		return isBelow(own, above)
	case strings.HasSuffix(file, "_test.go"):
		return dir == own
	case strings.HasSuffix(file, ".go"):
		return isLinked(s.packageIn[dir])
	case strings.HasSuffix(file, ".md"):
		return false
	}
	// Any other file may be read by the nearest package above it.
	for s.packageIn[dir] == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return isLinked(s.packageIn[dir])
}

func isBelow(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
