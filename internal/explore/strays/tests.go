package strays

import (
	"bytes"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
)

// Package testing does not tell a test which others there are, and asking the
// binary with -test.list would run TestMain once more.

var known struct {
	sync.Mutex
	declared map[string]bool // in the sources, or already looked for in the binary
}

var declaration = regexp.MustCompile(`(?m)^func\s+((?:Test|Fuzz|Benchmark|Example)[^\s(]*)\s*\(`)

// hasTest reports whether the package in dir has a top-level test of this name. The
// sources know the tests of other build tags, and the binary needs no sources.
func hasTest(dir, name string) bool {
	known.Lock()
	defer known.Unlock()
	if known.declared == nil {
		known.declared = declaredIn(dir)
	}
	if _, ok := known.declared[name]; !ok {
		known.declared[name] = isLinked(name)
	}
	return known.declared[name]
}

func declaredIn(dir string) map[string]bool {
	names := map[string]bool{}
	sources := os.DirFS(dir)
	files, _ := fs.Glob(sources, "*_test.go") // the pattern is well formed
	for _, file := range files {
		text, _ := fs.ReadFile(sources, file) // the binary is asked next
		for _, match := range declaration.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
	}
	return names
}

// isLinked looks for a function in this binary's table of names. In doubt, it is there.
func isLinked(function string) bool {
	path, err := os.Executable()
	if err != nil {
		return true
	}
	binary, err := os.ReadFile(path)
	return err != nil || bytes.Contains(binary, []byte("."+function+"\x00"))
}

// isSelected reports whether a -run pattern may select a top-level test.
func isSelected(pattern, test string) bool {
	if strings.Contains(pattern, "/") && strings.Contains(pattern, "|") {
		return true // only package testing can tell which parts belong together
	}
	matched, err := regexp.MatchString(topLevel(pattern), test)
	return matched || err != nil
}
