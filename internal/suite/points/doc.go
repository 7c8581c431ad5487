// Package points tests that a simulation reaches what Go's own scheduler does,
// where programs share state through the standard library.
package points
