// Package lasting tests fresh globals on what cannot be put back after a run.
package lasting
