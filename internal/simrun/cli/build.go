package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/present/report"
)

func (a *app) buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build [PACKAGES]",
		Short: "Build instrumented test binaries that need no Go toolchain",
		Long: `Build writes an instrumented test binary for each package. It runs where there is
no Go toolchain: alone, with the -test and -sim flags, or under simrun --binary.
GOOS and GOARCH choose the platform.`,
		Example: `  simrun build -o queue.test ./queue
  ./queue.test -test.run TestDrain -sim.time 10m
  simrun run --binary queue.test --time 10m`,
		ValidArgsFunction: completeFolders,
	}
	var s settings
	out := cmd.Flags().StringP("output", "o", "", "the `file` to write, or a folder for several (default: NAME.test here)")
	s.addBuildFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		packages, err := s.packages(cmd.Context(), args)
		if err != nil {
			return err
		}
		toFolder := *out == "" || len(packages) > 1 || isFolder(*out) || os.IsPathSeparator((*out)[len(*out)-1])
		var paths []string
		owners := map[string]string{}
		for _, p := range packages {
			path := *out
			if toFolder {
				path = filepath.Join(*out, binaryName(p, cmp.Or(os.Getenv("GOOS"), runtime.GOOS)))
			}
			if other, taken := owners[path]; taken {
				return fmt.Errorf("%s and %s would both be %s; build them one at a time with -o", other, p.ImportPath, path)
			}
			owners[path], paths = p.ImportPath, append(paths, path)
		}
		for i, p := range packages {
			if _, err := a.compileTo(cmd.Context(), s.Build, p, paths[i]); err != nil {
				return err
			}
			a.print("wrote %s", report.Quote(paths[i]))
		}
		return nil
	}
	return cmd
}
