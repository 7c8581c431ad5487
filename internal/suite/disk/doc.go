// Package disk tests the simulated disks: against the real file system, against
// the model that package simdisk states, and on programs with planted mistakes.
package disk
