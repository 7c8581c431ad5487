package report

import (
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file words what an adopted test relies on.

// NotStarted says why a subtest is skipped that a run did not come to.
const NotStarted = "its parent does not start it when it is the only subtest"

// NeedsServer says why a test is skipped that passes only with real sockets.
func NeedsServer(address string) string {
	return "it needs a server outside the simulation: nothing in a run answers at " + Line(address) + ", and a plain run passes. Start the server in the test, or on a TCP port in TestMain"
}

// NeedsOutsiders says why a test is skipped that waits for goroutines which stand still.
func NeedsOutsiders(all []trace.Outsider) string {
	return "it waits for what reads a real file or socket outside the simulation, and a plain run passes: " + wordOutsiders(all) + ". Start that in the test"
}

// NeedsUnsuited says why a test is skipped that passes only after others.
func NeedsUnsuited(tests []string) string {
	return "it passes only after other tests, of which some cannot be simulated: " + someOf(tests)
}

// SeedOfSuite is the note for a saved seed of a whole Ginkgo suite.
func SeedOfSuite(path string) string {
	return "the seed file " + Quote(path) + " is of a whole suite, whose specs are explored one by one, so only simrun replay runs it"
}

// InCompany is the clause of protocol.Coverage.Scope for a Selection's With.
func InCompany(with string) string { return "together with " + someOf(strings.Fields(with)) }

func someOf(tests []string) string {
	const mostNamed = 3
	if len(tests) > mostNamed {
		return Line(strings.Join(tests[:mostNamed], ", ")) + " and " + Count(len(tests)-mostNamed, "other")
	}
	return Line(strings.Join(tests, ", "))
}

var luckWords = map[protocol.Luck]string{
	protocol.MapOrder:                          "a certain order of map iteration",
	protocol.RandomNumbers:                     "certain random numbers",
	protocol.MapOrder | protocol.RandomNumbers: "a certain order of map iteration, or certain random numbers",
}
