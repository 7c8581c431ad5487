package properties

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim"
)

const (
	base        = 1
	correctRuns = 200
	soakRuns    = 100_000
	searchRuns  = 50_000 // the search for a defect stops at the first failure
)

// A property is a test body that holds for a correct component.
type property struct {
	// body hands defects to the component, and never looks at them itself.
	body func(t *sim.T, defects defect.Set)
	// options apply to every subtest.
	options []sim.Option
	// mustReach names the probes that the correct component must hit.
	mustReach []string
	// runs replaces correctRuns.
	runs int
	// catches lists the defects that break the property.
	catches []symptom
}

// A symptom is how a property fails under some defects.
type symptom struct {
	defects defect.Set
	// kind defaults to sim.Assertion.
	kind sim.Kind
	// message is a regular expression that the failure's message matches.
	message string
	// seed names the file in seeds and the trace in the docs. The default is the
	// subtest's name, so set it when a second property catches the same defects.
	seed string
	// options are added to the property's.
	options []sim.Option
}

// name joins the defects with "+".
func (s symptom) name() string {
	names := make([]string, len(s.defects))
	for i, d := range s.defects {
		names[i] = string(d)
	}
	return strings.Join(names, "+")
}

// A hunt is a property with defects switched on.
type hunt struct {
	symptom
	body func(*sim.T)
}

// check runs p against the correct component and against each defect.
func check(t *testing.T, p property) {
	t.Helper()
	mode, chosen := os.Getenv("INCIDENTS"), os.Getenv("DEFECT")
	replaying := os.Getenv("SIM_SEED") != ""
	if replaying || chosen == "" && (mode == "" || mode == "soak") {
		t.Run("correct", func(t *testing.T) {
			search := []sim.Option{sim.Base(base), sim.Runs(cmp.Or(p.runs, correctRuns))}
			if mode == "soak" { // from a random base
				search = []sim.Option{sim.Runs(soakRuns), sim.Workers(runtime.GOMAXPROCS(0))}
			}
			sim.Check(t, func(t *sim.T) { p.body(t, nil) }, slices.Concat(search, []sim.Option{sim.MustReach(p.mustReach...)}, p.options)...)
		})
	}
	for _, s := range p.catches {
		h := hunt{s, func(t *sim.T) { p.body(t, s.defects) }}
		h.seed, h.kind = cmp.Or(s.seed, s.name()), cmp.Or(s.kind, sim.Assertion)
		h.options = slices.Concat(p.options, s.options)
		claimSeed(t, h)
		switch {
		case replaying || chosen == s.name():
			t.Run(s.name(), h.fail)
		case chosen == "" && defectModes[mode] != nil:
			t.Run(s.name(), func(t *testing.T) { defectModes[mode](h, t) })
		}
	}
}

// defectModes says what a defect's subtest does for each value of INCIDENTS.
var defectModes = map[string]func(hunt, *testing.T){
	"":         hunt.verify,
	"seeds":    hunt.rewrite,
	"replay":   func(h hunt, t *testing.T) { h.replay(t) },
	"released": hunt.replayReleased,
	"demo":     hunt.demo,
	"measure":  hunt.measure,
	"soak":     nil,
}

// fail lets the defect fail the test, with the report that a user would get.
func (h hunt) fail(t *testing.T) {
	sim.Check(t, h.body, h.with(sim.Base(base), sim.Runs(searchRuns))...)
}

func (h hunt) verify(t *testing.T) {
	h.find(t, base, sim.NoShrink())
	h.checkDocs(t, h.replay(t))
	h.replayReleased(t)
	h.pin(t)
}

// find searches from scratch, and requires the symptom.
func (h hunt) find(t *testing.T, base uint64, extra ...sim.Option) sim.Report {
	t.Helper()
	report := sim.Explore(t, h.body, append(h.with(sim.Base(base), sim.Runs(searchRuns)), extra...)...)
	require.NotNil(t, report.Failure, "%s survived %d runs from base %d", h.name(), report.Runs, base)
	h.requireSymptom(t, report.Failure)
	return report
}

func (h hunt) requireSymptom(t *testing.T, failure *sim.Failure) {
	t.Helper()
	require.Equal(t, h.kind, failure.Kind, "wrong kind of failure:\n%s", failure.Report)
	require.Regexp(t, h.message, failure.Message, "wrong symptom:\n%s", failure.Report)
}

// with puts defaults before the hunt's own options, which thus win.
func (h hunt) with(defaults ...sim.Option) []sim.Option {
	return slices.Concat(defaults, h.options)
}

// claims maps each seed's name to the subtest that it belongs to.
var claims = map[string]struct{ test, defects string }{}

func claimSeed(t *testing.T, h hunt) {
	t.Helper()
	claim := struct{ test, defects string }{t.Name(), h.name()}
	if earlier, taken := claims[h.seed]; taken && earlier != claim {
		t.Fatalf("%s also uses the seed name %q: set symptom.seed", earlier.test, h.seed)
	}
	claims[h.seed] = claim
}

func TestMain(m *testing.M) {
	if _, known := defectModes[os.Getenv("INCIDENTS")]; !known {
		fmt.Fprintf(os.Stderr, "unknown INCIDENTS %q: choose seeds, replay, released, demo, measure or soak\n", os.Getenv("INCIDENTS"))
		os.Exit(2)
	}
	code := m.Run()
	results.print(os.Stdout)
	if err := checkChosenDefect(os.Getenv("DEFECT")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 2
	}
	os.Exit(code)
}

// checkChosenDefect keeps a misspelt DEFECT from looking like a pass.
func checkChosenDefect(chosen string) error {
	var known []string
	for _, claim := range claims {
		known = append(known, claim.defects)
	}
	if chosen == "" || slices.Contains(known, chosen) {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("no test that ran has DEFECT %q: choose from %s", chosen, strings.Join(slices.Compact(known), ", "))
}
