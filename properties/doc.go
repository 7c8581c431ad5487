// Package properties holds the tests that catch the incidents in components.
//
// Each test is one property. Its subtest "correct" explores the component as it
// should be. Every other subtest is named after a defect: it switches that
// defect on, and passes if the same property then fails with the right symptom,
// both in a fresh search and in a replay of the defect's file in seeds.
//
// To see such a failure as a user would, name the defect:
//
//	DEFECT=lock-free-latch go test ./properties
//
// INCIDENTS selects other uses of the same subtests. Those that end in a table need
// go test's local directory form, as in INCIDENTS=demo go test -C properties.
//
//	INCIDENTS=seeds    find and shrink each defect afresh; rewrite seeds and the traces in docs/incidents
//	INCIDENTS=replay   replay the seed of each defect, and search for none
//	INCIDENTS=released replay the seeds that releases had, from testdata/released, which are never written again
//	INCIDENTS=demo     find each defect and replay its seed; print what that took
//	INCIDENTS=measure  find each defect from 20 base seeds; print the median and the maximum
//	INCIDENTS=soak     explore each correct component for 100,000 runs per property, or SIM_RUNS
package properties
