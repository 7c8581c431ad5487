package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

func TestLinesAsPeopleSaveThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.go")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffpackage a\r\n\r\nvar x int\r\n"), 0o644))
	r := NewReader(".")
	require.Equal(t, []string{"package a", "", "var x int"}, r.Lines(file))
	require.Empty(t, r.Line(trace.Site{File: file, Line: 4}))
	require.Empty(t, r.Line(trace.Site{File: file + ".gone", Line: 1}))
}

func TestTrimmedPaths(t *testing.T) {
	r := NewReader(".")
	require.Equal(t, "package source", r.Line(trace.Site{File: "github.com/racelab/racelab/internal/present/source/source_test.go", Line: 1}))
	require.Contains(t, r.Lines("github.com/stretchr/testify@v1.12.1/require/doc.go"), "package require")
}
