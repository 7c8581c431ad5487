package cli

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/present/source"
	"github.com/racelab/racelab/internal/present/viewer"
)

func (a *app) viewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view",
		Short: "Write a run as a web page, or for Perfetto",
		Long: `View replays a run and writes it as one HTML file that needs no network: a lane
per goroutine, messages as arrows, source and logs for each step, and the
nearest passing schedule beside a failing one. The file holds the lines of your
source around each step.

It exits with 0 once the file is written, whether or not the run fails.`,
		Example: `  simrun view --open testdata/seeds/TestDrain-7f3a9c0e.seed
  simrun view --perfetto -o drain.json ./queue TestDrain 7f3a9c0e12b45d68`,
	}
	out := cmd.Flags().StringP("output", "o", "", "the `file` to write (default: named after the seed, in this folder)")
	perfetto := cmd.Flags().Bool("perfetto", false, "write JSON for ui.perfetto.dev instead")
	open := cmd.Flags().Bool("open", false, "open the page in a browser")
	cmd.MarkFlagsMutuallyExclusive("perfetto", "open")
	return targetCommand(cmd, func(ctx context.Context, t *target) error {
		mode, extension := protocol.ModeView, ".html"
		if *perfetto {
			mode, extension = "", ".json"
		}
		p, err := a.buildAndPlay(ctx, t, mode)
		if err != nil {
			return err
		}
		o, path := p.result(), *out
		if path == "" {
			path = seedfile.Name(o)
			if t.recorded != nil {
				path = filepath.Base(t.seed)
			}
			path = strings.TrimSuffix(path, ".seed") + extension
		}
		if t.recorded != nil && !o.Exact {
			o.Notes = append(o.Notes, conclusion(t.recorded, o))
		}
		err = writeFile(path, func(w io.Writer) error {
			if *perfetto {
				return viewer.Perfetto(w, o)
			}
			return viewer.HTML(w, o, source.NewReader(t.pkg.Dir).Lines)
		})
		if err != nil {
			return err
		}
		a.print("%s\n%s", report.Headline(o.Failure), report.Notes(o))
		a.print("wrote %s", report.Quote(path))
		if *open {
			if err := openInBrowser(path); err != nil {
				a.warn("cannot start a browser (%v); open the file yourself", err)
			}
		}
		return nil
	})
}

func openInBrowser(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", path).Start()
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", path).Start()
	}
	return exec.Command("xdg-open", path).Start()
}
