package cli

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// An exploration leaves the package's variables as it found them, so what TestMain
// checks after m.Run says nothing there. It gets its say in a process of its own,
// which keeps the variables as one passing run has left them.

const (
	// closingSlack is added to the time that the test's own process took.
	closingSlack = 5 * time.Second

	testMainIsBlind = "TestMain fails or hangs after a simulated run, though not after a plain one, so its checks after m.Run are not counted: " +
		"it sees neither a run's goroutines nor its files. Move what it should check into a t.Cleanup"
	testMainMissesLeaks = "TestMain cannot see the goroutines that a run leaves behind; --leaks checks for those"
)

// closings remembers what TestMain has said. Tests run side by side.
type closings struct {
	sources sync.Map // by *testbin.Binary: the text of a TestMain that goes on after m.Run, or ""
	blind   sync.Map // by *testbin.Binary
	exits   sync.Map // by *unit
}

// hearTestMain corrects the exit of a process in which an adopted test has passed.
func (c *campaign) hearTestMain(ctx context.Context, t turn, r *testResult, exit testbin.Exit, took time.Duration) testbin.Exit {
	source, known := c.sources.Load(t.binary)
	if !known {
		source, _ = c.sources.LoadOrStore(t.binary, closingTestMain(t.binary.Dir))
	}
	if source == "" && !exit.Failed {
		return exit
	}
	if text := strings.ToLower(fmt.Sprint(source)); !c.options.leaks && (strings.Contains(text, "leak") || strings.Contains(text, "goroutine")) {
		r.Notes = append(r.Notes, testMainMissesLeaks)
	}
	if _, blind := c.blind.Load(t.binary); blind {
		r.Notes = append(r.Notes, testMainIsBlind)
		return testbin.Exit{}
	}
	if heard, known := c.exits.Load(t.unit); known {
		return heard.(testbin.Exit)
	}
	c.mutex.Lock()
	request := t.request(c.options)
	c.mutex.Unlock()
	run := func(env ...string) testbin.Exit {
		limit, stop := context.WithTimeout(context.Background(), took+closingSlack)
		defer stop()
		call := t.call(c.options.settings, protocol.ModeOnce, append(env, unitVariable(request))...)
		call.Kill = limit.Done()
		if len(env) > 0 { // a plain run has only the flags to go by
			call.Run, call.Skip = protocol.RunPattern(append(strings.Fields(request.With), t.test)...), request.Skip
		}
		exit, _ := t.binary.Run(ctx, call, func(protocol.Event) {}) // it has just been started with no error
		return exit
	}
	if exit = run(); exit.Failed && ctx.Err() == nil {
		if exit = run(protocol.EnvPlain + "=1"); exit.Failed && !exit.Late && len(exit.FailedTests) == 0 {
			exit.Output = strings.TrimSpace("TestMain fails after this test, in a plain run too:\n" + exit.Output)
		} else {
			c.blind.Store(t.binary, true)
			r.Notes, exit = append(r.Notes, testMainIsBlind), testbin.Exit{}
		}
	}
	exit.Skipped = false
	c.exits.Store(t.unit, exit)
	return exit
}

// closingTestMain returns the text of the folder's TestMain, unless that does nothing after m.Run.
func closingTestMain(dir string) string {
	entries, _ := os.ReadDir(dir)
	if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), "_test.go") }) {
		return "unknown" // a binary that was built elsewhere has no sources
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		if !strings.Contains(string(text), "func TestMain(") {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "TestMain" && f.Body != nil && !endsWithRun(f.Body) {
				return string(text[f.Pos()-file.FileStart : f.End()-file.FileStart])
			}
		}
	}
	return ""
}

func endsWithRun(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return true
	}
	last, ok := body.List[len(body.List)-1].(*ast.ExprStmt)
	defers := slices.ContainsFunc(body.List, func(s ast.Stmt) bool { _, ok := s.(*ast.DeferStmt); return ok })
	return ok && (types.ExprString(last.X) == "os.Exit(m.Run())" || types.ExprString(last.X) == "m.Run()" && !defers)
}
