package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/present/report"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [PACKAGES]",
		Short: "Name the simulation tests of some packages",
		Long: `List prints the package and name of each simulation test, subtests included.

It runs the tests with every sim.Check returning at once, so ordinary tests in
the same packages run in full. --run leaves them out.`,
		Example:           "  simrun list ./...",
		ValidArgsFunction: completeFolders,
	}
	var s settings
	var pattern string
	addRunFlag(cmd, &pattern)
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	s.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := s.parse(cmd, args)
		if err != nil {
			return err
		}
		all, err := a.simulations(cmd.Context(), &s, args, pattern)
		if err != nil {
			return err
		}
		if *asJSON {
			var names []testName
			for _, sim := range all {
				names = append(names, testName{sim.binary.ImportPath, sim.test})
			}
			return writeJSON(a.stdout, names)
		}
		for _, sim := range all {
			a.print("%s", report.Command(sim.binary.ImportPath, sim.test))
		}
		return nil
	}
	return cmd
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
