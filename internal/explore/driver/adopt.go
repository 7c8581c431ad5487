package driver

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/build/twin"
	"github.com/racelab/racelab/internal/explore"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/machine/netsim"
	"github.com/racelab/racelab/internal/machine/private"
	_ "github.com/racelab/racelab/internal/machine/syscalls" // between every run and Linux
	"github.com/racelab/racelab/internal/model/protocol"
)

// AdoptAll makes each test of the binary a simulation; see package adopt. Call it
// before TestMain can change directory.
func AdoptAll() { adoptAll(false) }

// AdoptIfAsked is AdoptAll for a binary that links package sim. simrun asks only for its ordinary tests.
func AdoptIfAsked() {
	if os.Getenv(protocol.EnvAdopt) == "1" {
		adoptAll(true)
	}
}

// space is nil unless tests are adopted.
var space *private.Space

func adoptAll(linksSim bool) {
	twin.Handover()
	dir, _ := os.Getwd()
	var err error
	if space, err = private.Enter(); err != nil {
		fmt.Fprintln(os.Stderr, "racelab: an adopted test needs a folder of its own:", err)
		os.Exit(2)
	}
	startup.Private = []string{space.Extent()}
	if os.Getenv(protocol.EnvPlain) != "" {
		return // so that a plain run does not even have our frames on its stack
	}
	netsim.Unanswered = noteUnanswered
	setAdopter((&launch{dir: dir, args: slices.Clone(os.Args[1:]), linksSim: linksSim, host: newHost()}).adoptTests)
}

// launch is how the process was started.
type launch struct {
	dir      string
	args     []string
	linksSim bool
	host     *host                  // may be nil
	tests    []testing.InternalTest // as the user wrote them
}

func (l *launch) adoptTests(tests []testing.InternalTest) []testing.InternalTest {
	l.tests = tests
	var adopted []testing.InternalTest
	taken := map[string]bool{}
	for i, test := range tests {
		if !taken[test.Name] {
			adopted = append(adopted, testing.InternalTest{Name: test.Name, F: func(t *testing.T) { l.adopt(t, i) }})
		}
		taken[test.Name] = true
	}
	if l.host != nil {
		return []testing.InternalTest{{Name: protocol.HostTest, F: func(*testing.T) { l.host.serve(adopted) }}}
	}
	return adopted
}

// adopt explores a top-level test, or the one subtest of it that -test.run names exactly.
func (l *launch) adopt(t *testing.T, index int) {
	t.Helper()
	only := protocol.OnlyTest(flag.Lookup("test.run").Value.String())
	if subtest, ok := strings.CutPrefix(only, t.Name()+"/"); ok && os.Getenv(protocol.EnvMode) != string(protocol.ModeList) {
		t.Run(subtest, func(t *testing.T) { l.explore(t, index) })
	} else {
		l.explore(t, index)
	}
}

func (l *launch) explore(t *testing.T, index int) {
	t.Helper()
	top := l.tests[index]
	a := &adopted{launch: l, unit: &unit{name: t.Name(), top: top.Name}, earlier: l.tests[:index], leaks: os.Getenv(protocol.EnvLeaks) == "1"}
	a.test = &Test{name: top.Name, function: top.F, unit: a.unit}
	// A package and its external tests may both use a name, and nothing can then select just one of the two.
	if i := slices.IndexFunc(l.tests[index+1:], func(other testing.InternalTest) bool { return other.Name == top.Name }); i >= 0 {
		a.test.function = func(*testing.T) {
			a.runApart(top)
			a.runApart(l.tests[index+1+i])
		}
	}
	if text := os.Getenv(protocol.EnvUnit); text != "" {
		if err := json.Unmarshal([]byte(text), &a.asked); err != nil {
			t.Fatalf("racelab: %s: %v", protocol.EnvUnit, err)
		}
	}
	fixSpecOrder()
	space.SavesNothing = child.OwnJob() != nil
	defer space.Save()()
	defer func() { running = nil }()
	opts := explore.Options{Adopted: true, Fresh: true, Lifelike: true, AllowLeaks: !a.leaks}
	explore.Tell(t, explore.CheckAdopted(t, explore.Program{Body: a.run}, opts, a))
}
