// Package startup tests that what init functions and TestMain read repeats in
// another process, and that the binary's ordinary tests come to no harm by that.
package startup
