package cli

import (
	"errors"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/build/twin"
)

const racelabModule = "github.com/racelab/racelab"

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the Go toolchain and the cache",
		Long: `Doctor checks what instrumented builds need in this folder: a supported Go, a
runtime patch that applies to it, and a cache that can hold programs.

It exits with 2 if any is missing.`,
		Example:           "  simrun doctor\n  GOTOOLCHAIN=go1.27.3 simrun doctor",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var verdict error
			line := func(state, name, detail string) { a.print("%-5s %-14s %s", state, name, detail) }
			line("ok", "simrun", ownVersion())
			for _, check := range twin.Doctor(cmd.Context(), "") {
				if check.Err != nil {
					line("FAIL", check.Name, check.Err.Error())
					verdict = errors.New("simulations cannot be built here")
				} else {
					line("ok", check.Name, check.Detail)
				}
			}
			const format = "{{if .Main}}this module{{else if .Replace}}replaced by {{.Replace}}{{else}}{{.Version}}{{end}}"
			out, err := exec.CommandContext(cmd.Context(), "go", "list", "-m", "-f", format, racelabModule).Output()
			switch used := strings.TrimSpace(string(out)); {
			case err != nil:
				line("note", "racelab", "not required here; --adopt works without it, and 'go get "+racelabModule+"' adds it")
			case strings.HasPrefix(used, "v") && used != ownVersion():
				line("note", "racelab", used+" differs from simrun; to match it: go install "+racelabModule+"/cmd/simrun@"+used)
			default:
				line("ok", "racelab", used)
			}
			if path, err := findDelve(); err != nil {
				line("note", "Delve", err.Error())
			} else {
				line("ok", "Delve", path)
			}
			return verdict
		},
	}
}

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Empty the cache of instrumented builds",
		Long: `Clean empties the cache of instrumented builds. Seed files are never touched.

The cache also trims itself, to RACELAB_CACHE_MB megabytes. RACELAB_CACHE moves it.`,
		Example:           "  simrun clean",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			dir, err := twin.CacheDir()
			if err != nil {
				return err
			}
			freed, err := twin.Clean()
			a.print("freed %.1f MB in %s", float64(freed)/(1<<20), dir)
			return err
		},
	}
}
