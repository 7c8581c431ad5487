// Package source reads the lines that a trace's sites point at.
package source

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

// maxFileSize keeps a huge generated file out of memory.
const maxFileSize = 16 << 20

// Reader reads each file once.
type Reader struct {
	dir      string
	files    map[string][]string
	packages map[string]string
}

// NewReader returns a Reader that resolves paths shortened by -trimpath as the
// go command would in dir.
func NewReader(dir string) *Reader {
	return &Reader{dir: dir, files: map[string][]string{}, packages: map[string]string{}}
}

// Line returns the text at site, or "" if it cannot be read.
func (r *Reader) Line(site trace.Site) string {
	if lines := r.Lines(site.File); site.Line >= 1 && site.Line <= len(lines) {
		return lines[site.Line-1]
	}
	return ""
}

// Lines returns a file's lines, or nil if it cannot be read.
func (r *Reader) Lines(file string) []string {
	lines, ok := r.files[file]
	if !ok {
		lines = read(r.locate(file))
		r.files[file] = lines
	}
	return lines
}

func read(name string) []string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	text := strings.TrimPrefix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\ufeff")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

var moduleVersion = regexp.MustCompile(`@[^/]+`)

func (r *Reader) locate(file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	pkg := moduleVersion.ReplaceAllString(path.Dir(file), "")
	dir, ok := r.packages[pkg]
	if !ok {
		list := exec.Command("go", "list", "-e", "-find", "-f", "{{.Dir}}", "--", pkg)
		list.Dir = r.dir
		if out, err := list.Output(); err == nil {
			dir = strings.TrimSpace(string(out))
		}
		r.packages[pkg] = dir
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, path.Base(file))
}
