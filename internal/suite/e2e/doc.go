// Package e2e drives the real go command in temporary modules, as a user would.
// Cases that need another cold build of the standard library, or the network,
// run only with RACELAB_FULL=1, as in make test-e2e.
package e2e
