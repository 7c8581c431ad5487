// Package globals gives each run, and each process in it, package-level
// variables of its own, without running any init function again.
//
// [Take] copies the program's variables, and all that they lead to, into an
// [Image]. Everything stays at its address, so a sentinel error is the same
// error everywhere. When another [Process] gets the token, the memory that runs
// change is exchanged for that process's version of it, and the end of a run
// puts the image back. docs/globals.md gives the rules as users see them.
//
//	symbols, variables  where each variable is, and whose it is
//	outsiders           the rest of the process is kept still
//	walk                what belongs in the image
//	residents           the goroutines and timers of which each process gets a copy
//	pages               the copy
//	image, written      finding what runs change
//	pieces              what they have been seen to change
//	cells, process      its exchange
//	alias               how the race detector tells processes apart
//	looks, remarks      what the user has to be told
package globals
