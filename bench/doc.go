// Package bench measures the search on the bug zoo, and the engine's speed.
//
// Its tests and benchmarks are the simulated half of each comparison. Package
// peers is the other half, on the stock runtime, and cmd/compare runs both.
// See docs/benchmarks.md.
package bench
