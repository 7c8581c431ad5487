// Package litmus checks, through the public API alone, that the scheduler reaches
// every outcome that Go allows for some small programs, and no other.
//
// The allowed outcomes are worked out from the language specification, the memory
// model and the documentation of each package, and not from the engine.
package litmus
