// Package isolation checks, through the public API alone, that one run leaves
// nothing behind that disturbs the next, however it ends. RACELAB_FULL=1 raises
// the check of memory to a million runs.
package isolation
