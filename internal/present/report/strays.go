package report

import (
	"fmt"

	"github.com/racelab/racelab/internal/model/protocol"
)

// This file words a seed file that nothing replays.

// SeedHasNoTest is the note for a saved seed whose test is gone.
func SeedHasNoTest(path, test string) string {
	return fmt.Sprintf("the seed file %s has no test: this package has no %s. If that was renamed, put the new name in the file's name and its \"test\" line; otherwise delete the file",
		Quote(path), Line(test))
}

// SeedMisnamed is the note for a saved seed that its test does not look at.
func SeedMisnamed(path, prefix string) string {
	return fmt.Sprintf("the seed file %s is never replayed: its test reads only files whose names begin with %s", Quote(path), prefix)
}

// SeedUnreadable is the note for a saved seed that does not parse.
func SeedUnreadable(err error) string {
	return "a saved seed file is never replayed: " + Line(err.Error())
}

// SeedUnused says that a seed file's test ended without the simulation that the file is for.
func SeedUnused(path string, file protocol.Identity) string {
	return fmt.Sprintf("the seed file %s was not replayed: it is for simulation %d of %s, which did not start. If the test has changed, correct the file's \"test\" and \"call\" lines",
		Quote(path), file.Call+1, Line(file.Test))
}

// SeedTestNotRun is the error for a requested seed file whose test this process does not run.
func SeedTestNotRun(path, test string) string {
	return fmt.Sprintf("no run was made: the seed file %s is for %s, which this package lacks or -run leaves out. If that was renamed, correct the file's \"test\" line",
		Quote(path), Line(test))
}

// SeedOfOtherPackage is the warning for a requested seed file that belongs elsewhere.
func SeedOfOtherPackage(path string, file protocol.Identity) string {
	return fmt.Sprintf("no run was made: the seed file %s is for %s in package %s", Quote(path), Line(file.Test), Line(file.Package))
}
