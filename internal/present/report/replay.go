package report

import (
	"fmt"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file words what came of a replay.

// FoundNear is the note for a failure that the search for a seed file's own has met.
func FoundNear(isAlike bool) string {
	if isAlike {
		return "the seed file's own schedule passes, but this one near it fails: the race has moved, and is not fixed"
	}
	return "this is another failure than the seed file's, and turned up in the search for that one"
}

// AlsoFailed is the note for such a failure, if it is not the one that is reported.
func AlsoFailed(f *trace.Failure) string {
	return "another failure turned up in the search for the seed file's: " + Headline(f) + causeOf(f) + "; simrun run looks for all"
}

// Migrated is the note for an older seed file whose failure came in another run. Its path may be "".
func Migrated(path string) string {
	note := olderFile(path) + "; this run has the same failure"
	if path != "" {
		note += ", and simrun migrate rewrites the file to replay exactly"
	}
	return note
}

// NotMigrated is the note for an older seed file whose failure did not come.
func NotMigrated(path string, runs int) string {
	return olderFile(path) + ", and its failure did not come in " + Count(runs, "run") + "; if that bug is fixed, you may delete the file"
}

func olderFile(path string) string {
	if path == "" {
		return "the seed file is from an older racelab"
	}
	return "the seed file " + Quote(path) + " is from an older racelab"
}

// ReplayPassed is the note for a replay without a failure.
func ReplayPassed(hash string) string { return "the run passes, with trace hash " + hash }

// NearbyPassed is the note for a search around a seed file that found nothing.
func NearbyPassed(tried int) string {
	if tried == 0 {
		return "there was no time to search near it"
	}
	return Count(tried, "schedule") + " near it pass too"
}

// SeedIsStale is the note for a saved seed that passes, and is not the run that it recorded.
func SeedIsStale(path string, file, replayed *protocol.Outcome) string {
	return "the seed file " + Quote(path) + " no longer applies: " + buildDifference(file, replayed.Identity) + runDifference(file, replayed)
}

// Inexact is the note that says where a replay left its seed file.
func Inexact(file, replayed *protocol.Outcome) string {
	return "this is not an exact replay: " + buildDifference(file, replayed.Identity) + runDifference(file, replayed)
}

func buildDifference(file *protocol.Outcome, now protocol.Identity) string {
	switch {
	case file.BuildMode != now.BuildMode:
		return fmt.Sprintf("the seed file is from a build in %s mode, and this one is %s; ", file.BuildMode, now.BuildMode)
	case file.Instrument != now.Instrument:
		return fmt.Sprintf("the seed file is from a build with %s=%s, which simrun replay repeats; ", protocol.EnvInstrument, Quote(file.Instrument))
	case file.IsOlder():
		return olderFile("") + "; "
	case file.GoVersion != now.GoVersion:
		return fmt.Sprintf("the seed file is from %s, and this is %s; ", file.GoVersion, now.GoVersion)
	}
	return ""
}

func runDifference(file, replayed *protocol.Outcome) string {
	applied := make(map[choice.Position]choice.Choice, len(replayed.Script.Choices))
	for _, c := range replayed.Script.Choices {
		applied[c.Position] = c
	}
	for i, c := range file.Script.Choices {
		place := fmt.Sprintf("it diverged at choice %d of %d (%s, %s at %s), ", i+1, len(file.Script.Choices), c.Kind, c.Who, c.Site)
		now, ok := applied[c.Position]
		switch {
		case !ok:
			return place + "which no longer applies"
		case now.Site != c.Site:
			return place + "which now falls at " + now.Site
		}
	}
	switch {
	case replayed.Hash != file.Hash:
	case file.Failure != nil && replayed.Failure != nil:
		return "the steps are the same, but the file records another failure: " + Headline(file.Failure) + causeOf(file.Failure)
	default:
		return "the steps are the same, but the verdict is not"
	}
	return "every recorded choice applied, but it diverged in the steps around them, so the code has changed"
}

func causeOf(f *trace.Failure) string {
	if f.Cause == "" {
		return ""
	}
	return " (" + Line(f.Cause) + ")"
}
