package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
)

func (a *app) shrinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shrink",
		Short: "Cut a failure down to its fewest preemptions, faults and values",
		Long: `Shrink replays a failure, cuts it down to its fewest preemptions, faults and
values, and saves it under the package's testdata/seeds. Use it on a seed from a
CI log, or to give a large failure more time than go test did.

It exits with 1 if the run fails, and 0 if there is nothing to shrink.`,
		Example: `  simrun shrink ./queue TestDrain 7f3a9c0e12b45d68
  simrun shrink --time 5m -o small.seed large.seed`,
	}
	budget := cmd.Flags().Duration("time", 0, "how long to shrink for at most (default: the test's own limit)")
	out := cmd.Flags().StringP("output", "o", "", "write the result to this `file` too")
	return targetCommand(cmd, func(ctx context.Context, t *target) error {
		var env []string
		if *budget < 0 {
			return usageError(cmd, errors.New("--time cannot be negative"))
		} else if *budget > 0 {
			env = append(env, protocol.EnvShrink+"="+budget.String())
		}
		p, err := a.buildAndPlay(ctx, t, protocol.ModeShrink, env...)
		if err != nil {
			return err
		}
		o := localise(p.result())
		if o.Failure == nil {
			a.print("the run passes, so there is nothing to shrink")
			return a.conclude(t, o)
		}
		if *out != "" {
			if err = seedfile.Write(*out, o); err == nil {
				o.SeedFile, o.SeedText = *out, ""
			}
		}
		if o.Shrunk && !o.ShrinkCut {
			o.Notes = append(o.Notes, report.ShrinkingDone)
		}
		a.print("%s", report.Failure(o))
		if err != nil {
			return err
		}
		return errFailed
	})
}
