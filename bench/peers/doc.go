// Package peers runs the zoo and the timed workloads without the simulator. It
// must not import sim, so that its test binary keeps the stock runtime.
package peers
