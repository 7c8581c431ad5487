// Package residents tests the goroutines and timers that begin before a
// simulation. Every run of this package's tests has them.
package residents
