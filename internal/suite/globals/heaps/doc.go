// Package heaps holds fresh globals to a plain copy, on random heaps. It also has the tests that need the race detector.
package heaps
