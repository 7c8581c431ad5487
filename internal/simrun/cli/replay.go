package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/present/source"
)

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Run one seed again, and print each step",
		Long: `Replay runs one seed again, and prints each step beside its line of source.

A seed file says which test to run and how to build it. If the code has changed
since, replay follows the file as far as it applies and then searches near that
schedule, which tells a fix from a race that only moved.

It exits with 1 if the run fails, and 0 if it passes.`,
		Example: `  simrun replay testdata/seeds/TestDrain-7f3a9c0e.seed
  simrun replay ./queue TestDrain 7f3a9c0e12b45d68`,
	}
	brief := cmd.Flags().BoolP("brief", "b", false, "print only the steps that matter, as go test does")
	return targetCommand(cmd, func(ctx context.Context, t *target) error {
		p, err := a.buildAndPlay(ctx, t, "")
		if err != nil {
			return err
		}
		o := p.result()
		a.print("replaying %s %s", t.pkg.ImportPath, t.test)
		a.print("")
		if *brief || o.Trace == nil {
			a.print("%s", report.Story(o))
		} else {
			a.print("%s\n\n%s", report.Listing(o.Trace, source.NewReader(t.pkg.Dir).Line), report.Verdict(o.Failure))
		}
		if p.found != nil { // the notes on where the seed file stopped applying
			o.Notes = slices.Concat(p.replayed.Notes, o.Notes)
		}
		if p.found != nil && o.SeedFile != "" {
			o.Notes = append(o.Notes, "the run above is saved as "+report.Quote(localise(o).SeedFile))
		}
		return a.conclude(t, o)
	})
}

// conclude prints how a replay compares with its seed file, and returns errFailed if it failed.
func (a *app) conclude(t *target, o *protocol.Outcome) error {
	if notes := report.Notes(o); notes != "" {
		a.print("%s", notes)
	}
	a.print("%s; trace hash %s", conclusion(t.recorded, o), o.Hash)
	if o.Failure != nil {
		return errFailed
	}
	return nil
}

func conclusion(recorded, o *protocol.Outcome) string {
	const inexact = "this is not an exact replay"
	switch {
	case recorded == nil && o.Failure == nil:
		return "PASS"
	case recorded == nil:
		return fmt.Sprint("FAIL: ", o.Failure.Kind)
	case o.Failure == nil && o.Exact:
		return "PASS: an exact replay"
	case o.Failure == nil && recorded.Failure == nil:
		return "PASS: " + inexact
	case o.Failure == nil:
		return fmt.Sprintf("PASS: the recorded %s failure is gone; %s", recorded.Failure.Kind, inexact)
	case o.Exact:
		return "FAIL: reproduced exactly"
	case recorded.Failure != nil && recorded.IsOlder() && o.Failure.Resembles(recorded.Failure):
		return fmt.Sprintf("FAIL: reproduced the recorded failure (%s); %s", o.Failure.Kind, inexact)
	case recorded.Failure != nil && o.Failure.Resembles(recorded.Failure):
		return fmt.Sprintf("FAIL: still fails (%s), but %s", o.Failure.Kind, inexact)
	}
	return fmt.Sprintf("FAIL: fails in another way (%s); %s", o.Failure.Kind, inexact)
}
