// Package structure holds the source tree to its shape: imports point one way, and
// internal/ is short enough to read as a list. Each rule is also tried on a small tree that breaks it.
package structure
