// Package processes tests that a node behaves as a process, and that the machine does not show through.
package processes
