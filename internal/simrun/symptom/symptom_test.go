package symptom

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

const panicLog = `panic: send on closed channel

goroutine 7 [running]:
example.com/shop/queue.(*Queue).Put(0xc000012345)
	/ci/shop/queue/queue.go:41 +0x1d
example.com/shop/queue.TestPut(0xc000003a40)
	/ci/shop/queue/queue_test.go:12 +0x2a
testing.tRunner(0xc000003a40, 0x5b2c18)
	/go/src/testing/testing.go:1934 +0xea
`

const raceLog = `WARNING: DATA RACE
Write at 0x00c000014098 by goroutine 8:
  example.com/shop/queue.(*Queue).Put()
      /ci/shop/queue/queue.go:41 +0x44

Previous read at 0x00c000014098 by main goroutine:
  example.com/shop/queue.(*Queue).Len()
      /ci/shop/queue/queue.go:60 +0x30

Goroutine 8 (running) created at:
  example.com/shop/queue.TestPut()
      /ci/shop/queue/queue_test.go:12 +0x7c
`

const dumpLog = `panic: test timed out after 10m0s

goroutine 7 [sync.Mutex.Lock, 9 minutes]:
sync.(*Mutex).Lock(...)
	/go/src/sync/mutex.go:46
example.com/shop/queue.(*Queue).Put(0xc000012345)
	/ci/shop/queue/queue.go:41 +0x1d

goroutine 9 [chan send]:
example.com/shop/queue.(*Queue).Len(0xc000012345)
	/ci/shop/queue/queue.go:60 +0x1d
`

const messageLog = `=== RUN   TestGet
    queue_test.go:5: fine
--- PASS: TestGet (0.00s)
=== RUN   TestPut
    queue_test.go:12: lost an item
--- FAIL: TestPut (0.00s)
`

func eachLine(change func(string) string) func(string) string {
	return func(log string) (changed string) {
		for line := range strings.Lines(log) {
			changed += change(line)
		}
		return changed
	}
}

var waysToSave = map[string]func(string) string{
	"plain":    func(log string) string { return log },
	"Windows":  func(log string) string { return "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n") },
	"CI stamp": eachLine(func(line string) string { return "test\t2026-03-01T10:20:30.1234567Z \x1b[31m" + line }),
	"go test -json": eachLine(func(line string) string {
		event, _ := json.Marshal(map[string]string{"Time": "2026-03-01T10:20:30.123Z", "Action": "output", "Output": line})
		return string(event) + "\n"
	}),
}

func TestEachKindOfLogInEachForm(t *testing.T) {
	put, length := trace.AimedLine{File: "queue.go", Line: 41, Innermost: true}, trace.AimedLine{File: "queue.go", Line: 60, Innermost: true}
	for log, want := range map[string]*Symptom{
		panicLog:   {trace.Panic, trace.Aim{put, {File: "queue_test.go", Line: 12}}},
		raceLog:    {trace.Race, trace.Aim{put, length}},
		dumpLog:    {trace.Deadlock, trace.Aim{put, length}},
		messageLog: {trace.Assertion, trace.Aim{{File: "queue_test.go", Line: 12, Innermost: true}}},
	} {
		for way, save := range waysToSave {
			path := filepath.Join(t.TempDir(), "ci.log")
			require.NoError(t, os.WriteFile(path, []byte(save(log)), 0o600))
			got, err := Read(path)
			require.NoError(t, err, "%v, %s", want.Kind, way)
			require.Equal(t, want, got, way)
		}
	}
}

func TestALogWithNoLineIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ci.log")
	require.NoError(t, os.WriteFile(path, []byte("exit status 1\n"), 0o600))
	_, err := Read(path)
	require.ErrorContains(t, err, "names no line of a program")
}

func TestOnlyTheSameKindAtTheSameLineMatches(t *testing.T) {
	s, at := Parse(panicLog), func(line int) trace.Site { return trace.Site{File: "/home/queue.go", Line: line} }
	require.True(t, s.Matches(&trace.Failure{Kind: trace.Panic, Site: at(41)}))
	require.False(t, s.Matches(&trace.Failure{Kind: trace.Panic, Site: at(42)}))
	require.False(t, s.Matches(&trace.Failure{Kind: trace.Assertion, Site: at(41)}))
}
