// Package isolation checks, through the public API alone, that one run leaves
// nothing behind that disturbs the next, however it ends, and that the rest of the
// process does not disturb a run. RACELAB_FULL=1 raises the check of memory to a million runs.
package isolation
