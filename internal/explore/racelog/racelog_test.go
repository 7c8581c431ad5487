package racelog

import (
	"os"
	"path/filepath"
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
	t.Cleanup(func() { discard(file) })
	_, err = file.WriteString(text)
	require.NoError(t, err)
	return &Log{file: file}
}

func TestRaceGetsBothStacks(t *testing.T) {
	f := &trace.Failure{Kind: trace.Race}
	logWith(t, detectorText).Describe(f)
	require.Equal(t, trace.Site{File: "/app/cache.go", Line: 21, Func: "example.com/app.(*Cache).Put"}, f.Site)
	require.Equal(t, `data race: write at cache.go:21, previous read at cache.go:14
  write:
    cache.go:21  example.com/app.(*Cache).Put
    fill.go:5  example.com/app.fill
  previous read:
    cache.go:14  example.com/app.(*Cache).Get`, f.Message)
}

func TestOneRunsTextDoesNotDescribeTheNext(t *testing.T) {
	log := logWith(t, detectorText)
	log.Describe(nil)
	f := &trace.Failure{Kind: trace.Race, Message: "plain"}
	log.Describe(f)
	require.Equal(t, "plain", f.Message)
}
