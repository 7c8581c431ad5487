package report

import (
	"fmt"
	"strings"
)

// This file words what came of a test binary's start-up.

// StartUpNotShared is the note for a start-up that other processes were not given.
func StartUpNotShared(deed string) string {
	return fmt.Sprintf("init or TestMain read the clock, the pid or random numbers, and then %s. Another process with the same readings could collide with this one, "+
		"so each had its own, and a run that depends on them was not repeated there. Its seed file has them", deed)
}

// SeededSecrets is the note for files that start-up wrote, and that may hold its random bytes.
func SeededSecrets(files []string) string {
	return fmt.Sprintf("init or TestMain drew from crypto/rand and wrote %s. Those bytes follow from the base, or from any seed file of this search: do not keep them as a key",
		strings.Join(files, ", "))
}
