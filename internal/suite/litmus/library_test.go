package litmus

import (
	"bytes"
	"context"
	"expvar"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// inFolder gives a program the path of a file that does not exist yet.
func inFolder(run func(path string) string) func() string {
	return func() string {
		dir, err := os.MkdirTemp("", "litmus")
		if err != nil {
			return err.Error()
		}
		defer func() { _ = os.RemoveAll(dir) }()
		return run(filepath.Join(dir, "file"))
	}
}

func twice(thread func() string) string { return parallel(thread, thread) }

// logsInterleave has two goroutines log two lines each.
func logsInterleave(logger func(io.Writer) func(string)) func() string {
	return func() string {
		var out bytes.Buffer
		say := logger(&out)
		parallel(func() string { say("A"); say("B"); return "" }, func() string { say("X"); say("Y"); return "" })
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune("ABXY", r) {
				return r
			}
			return -1
		}, out.String())
	}
}

const allMerges = "ABXY AXBY AXYB XABY XAYB XYAB"

// In these the only shared steps are calls of the standard library.
var libraryCalls = []litmus{
	{"Stat, then Mkdir", "-y y- yn ny", inFolder(func(path string) string {
		return twice(func() string {
			if _, err := os.Stat(path); err == nil {
				return "-"
			}
			return yesNo(os.Mkdir(path, 0o700) == nil)
		})
	})},
	{"WriteFile empties the file first", "<old> <> <new>", inFolder(func(path string) string {
		_ = os.WriteFile(path, []byte("old"), 0o600)
		return parallel(
			func() string { _ = os.WriteFile(path, []byte("new"), 0o600); return "" },
			func() string { text, _ := os.ReadFile(path); return "<" + string(text) + ">" },
		)
	})},
	{"RemoveAll meets a new file", "yy yn ny", inFolder(func(path string) string {
		_ = os.MkdirAll(filepath.Join(path, "old"), 0o700)
		return parallel(
			func() string { return yesNo(os.RemoveAll(path) == nil) },
			func() string { return yesNo(os.Mkdir(filepath.Join(path, "new"), 0o700) == nil) },
		)
	})},
	{"a file that is polled for", "1s", inFolder(func(path string) string {
		start := time.Now()
		time.AfterFunc(time.Second, func() { _ = os.Mkdir(path, 0o700) })
		for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
			time.Sleep(time.Second - time.Since(start))
		}
		return time.Since(start).Round(time.Second).String()
	})},
	{"the environment", "x xx", func() string {
		const name = "RACELAB_LITMUS"
		defer func() { _ = os.Unsetenv(name) }()
		twice(func() string { _ = os.Setenv(name, os.Getenv(name)+"x"); return "" })
		return os.Getenv(name)
	}},
	{"log lines", allMerges, logsInterleave(func(w io.Writer) func(string) {
		logger := log.New(w, "", 0)
		return func(text string) { logger.Print(text) }
	})},
	{"slog lines", allMerges, logsInterleave(func(w io.Writer) func(string) {
		logger := slog.New(slog.NewTextHandler(w, nil))
		return func(text string) { logger.Info(text) }
	})},
	{"expvar", "1 2", func() string {
		n := new(expvar.Int)
		twice(func() string { n.Set(n.Value() + 1); return "" })
		return n.String()
	}},
	{"net.Pipe closes between two calls", "yy yn nn", func() string {
		near, far := net.Pipe()
		return parallel(
			func() string {
				return yesNo(near.SetDeadline(time.Time{}) == nil) + yesNo(near.SetDeadline(time.Time{}) == nil)
			},
			func() string { _ = far.Close(); return "" },
		)
	}},
	{"a child context lags its parent", "nn ny yn yy", func() string {
		parent, cancel := context.WithCancel(context.Background())
		child, stop := context.WithCancel(parent)
		defer stop()
		return parallel(
			func() string { cancel(); return "" },
			func() string { return yesNo(parent.Err() != nil) + yesNo(child.Err() != nil) },
		)
	}},
}
