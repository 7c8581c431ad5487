package racelog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

const detectorText = `==================
WARNING: DATA RACE
Write at 0x00c000012345 by goroutine 8:
  runtime.mapassign()
      /go/src/runtime/map.go:10 +0x0
  example.com/app.(*Cache).Put()
      /app/cache.go:21 +0x44
  example.com/app.fill()
      /app/fill.go:5 +0x1

Previous read at 0x00c000012345 by goroutine 7:
  example.com/app.(*Cache).Get()
      /app/cache.go:14 +0x30

Goroutine 8 (running) created at:
  example.com/app.start()
      /app/start.go:3 +0x2
==================
`

func logWith(t *testing.T, text string) *Log {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	_, err = file.WriteString(text)
	require.NoError(t, err)
	return &Log{file: file}
}

func TestRaceGetsBothStacks(t *testing.T) {
	f := logWith(t, detectorText).Take()[0]
	require.Equal(t, "race cache.go:14 cache.go:21", f.Cause)
	require.Equal(t, trace.Site{File: "/app/cache.go", Line: 21, Func: "example.com/app.(*Cache).Put"}, f.Site)
	require.Equal(t, `data race: write at cache.go:21, previous read at cache.go:14
  write:
    cache.go:21  example.com/app.(*Cache).Put
    fill.go:5  example.com/app.fill
  previous read:
    cache.go:14  example.com/app.(*Cache).Get`, f.Detail)
}

func TestEachReportIsTakenOnce(t *testing.T) {
	log := logWith(t, detectorText+strings.ReplaceAll(detectorText, "cache.go:14", "cache.go:30"))
	races := log.Take()
	require.Len(t, races, 2)
	require.Equal(t, "race cache.go:21 cache.go:30", races[1].Cause)
	require.Empty(t, log.Take())
}

func TestRaceInADependencyNamesTheUsersLine(t *testing.T) {
	f := logWith(t, strings.ReplaceAll(detectorText, "/app/cache.go", "/mod/cache@v1.0.0/cache.go")).Take()[0]
	require.Equal(t, "race cache.go:14 fill.go:5", f.Cause)
	require.Contains(t, f.Detail, "write at fill.go:5 (inside app.(*Cache).Put, cache.go:21), previous read at cache.go:14")
}
