// Package determinism checks, through the public API alone, that a seed gives the
// same run in every process.
//
// There is a program for each feature of Go that the engine controls. Their trace
// hashes and the values that they observe are compared between processes that
// differ in everything else. RACELAB_FULL=1 raises the seeds to 1,000 a program,
// and adds the -trimpath and unoptimised builds.
package determinism
