package adopt

import (
	"path/filepath"
)

// Ginkgo is the import path of the one framework that does not make subtests of its cases.
const Ginkgo = "github.com/onsi/ginkgo/v2"

// specReporter tells package driver what became of a suite's specs. It uses only what every Ginkgo 2 has.
const specReporter = `

import (
	racelabtesting "testing"

	racelabginkgo "` + Ginkgo + `"
	racelabtypes "` + Ginkgo + `/types"
)

var _ = racelabginkgo.ReportAfterSuite("racelab", func(report racelabginkgo.Report) {
	var all []racelabtesting.SimSpec
	for i := range report.SpecReports {
		r := &report.SpecReports[i]
		skipped := r.State == racelabtypes.SpecStateSkipped
		if skipped && r.Failure.Message == "" || r.State == racelabtypes.SpecStatePending {
			continue
		}
		s := racelabtesting.SimSpec{
			Failed: r.Failed(), Skipped: skipped, Message: r.Failure.Message,
			File: r.Failure.Location.FileName, Line: r.Failure.Location.LineNumber,
		}
		if r.Failure.ForwardedPanic != "" {
			s.Message = "panic: " + r.Failure.ForwardedPanic
		}
		if r.LeafNodeType == racelabtypes.NodeTypeIt {
			s.Text = r.FullText()
		}
		if r.IsInOrderedContainer {
			s.Ordered = r.ContainerHierarchyLocations[0].String()
		}
		all = append(all, s)
	}
	if racelabtesting.SimInside() {
		racelabtesting.Sim.Specs(all)
	}
})
`

// GinkgoOverlay returns what to add to a package of that name, whose tests link Ginkgo.
func GinkgoOverlay(dir, name string) map[string][]byte {
	return map[string][]byte{filepath.Join(dir, "racelab_specs_test.go"): []byte("package " + name + "_test" + specReporter)}
}
