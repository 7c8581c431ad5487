// Package globals tests sim.FreshGlobals.
package globals
