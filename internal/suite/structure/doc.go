// Package structure holds the source tree to its shape: imports point one way,
// internal/ is short enough to read as a list, and no type grows to hold
// everything. Each rule is also tried on a small tree that breaks it.
package structure
