package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

func (a *app) migrateCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "migrate [PATH...]",
		Short: "Rewrite the seed files of older releases",
		Long: `Migrate finds today's run for the failure in each seed file that an older racelab
wrote, and rewrites the file so that it replays exactly. Its comments stay. A file
whose failure does not come, as after a fix, is left as it is, and named.

A path is a seed file, or a folder with all that are below it. The default is the
current folder.

It exits with 0 even if files are left, and 2 if one could not be read, run or written.`,
		Example: `  simrun migrate
  simrun migrate testdata/seeds/TestDrain-7f3a9c0e.seed`,
		ValidArgsFunction: completeSeedFiles,
	}
	s.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := s.parse(cmd, args)
		if err != nil {
			return err
		}
		paths, err := seedFilesIn(args)
		if err != nil {
			return err
		}
		m := migrator{app: a, cmd: cmd, settings: s, builds: map[string]build{}}
		return m.migrateAll(cmd.Context(), paths)
	}
	return cmd
}

// seedFilesIn lists the files that paths name or hold, each once. "dir/..." is dir, as the go command has it.
func seedFilesIn(paths []string) (files []string, _ error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, root := range paths {
		root = filepath.Clean(strings.TrimSuffix(root, "..."))
		if !isFolder(root) {
			files = append(files, root)
			continue
		}
		root += string(filepath.Separator) // so that a link to a folder is followed
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !entry.IsDir() && strings.HasSuffix(path, ".seed"):
				files = append(files, path)
			case entry.IsDir() && path != root && holdsNoSeeds(entry.Name()):
				return filepath.SkipDir
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func holdsNoSeeds(folder string) bool {
	return folder[0] == '.' && folder != ".racelab" || folder == "vendor" || folder == "node_modules"
}

// migrator is one simrun migrate.
type migrator struct {
	app      *app
	cmd      *cobra.Command
	settings settings
	builds   map[string]build // by package and build settings

	rewritten, left, current int
}

type build struct {
	binary *testbin.Binary
	err    error
}

func (m *migrator) migrateAll(ctx context.Context, paths []string) error {
	broken := 0
	for _, path := range paths {
		err := m.migrate(ctx, path)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			broken++
			m.leave(path, err.Error())
		}
	}
	m.app.print("%s: %d rewritten, %d left, %d up to date", report.Count(len(paths), "seed file"), m.rewritten, m.left, m.current)
	if broken > 0 {
		return fmt.Errorf("%s could not be read, run or written", report.Count(broken, "file"))
	}
	return nil
}

func (m *migrator) leave(path, why string) {
	m.left++
	m.app.print("left       %s\n%s", report.Quote(path), indent(why))
}

func (m *migrator) migrate(ctx context.Context, path string) error {
	file, err := seedfile.Read(path)
	switch {
	case err != nil:
		return err
	case !file.IsOlder():
		m.current++
		return nil
	case file.Failure == nil:
		m.leave(path, "it records no failure to look for")
		return nil
	}
	o, err := m.replay(ctx, path)
	switch {
	case err != nil:
		return err
	case !o.Failure.Resembles(file.Failure):
		m.leave(path, strings.Join(o.Notes, "\n"))
		return nil
	case !o.Exact:
		m.leave(path, "its failure came, but in no run that a fresh process repeats")
		return nil
	}
	o.Test, o.Call, o.Seed = file.Test, file.Call, file.Seed
	if err := seedfile.Rewrite(path, o); err != nil {
		return err
	}
	m.rewritten++
	m.app.print("rewritten  %s", report.Quote(path))
	if !o.Failure.SameCause(file.Failure) {
		m.app.print("%s", indent(fmt.Sprintf("its cause has moved from %q to %q", file.Failure.Cause, o.Failure.Cause)))
	}
	return nil
}

// replay runs a file's test, and builds each binary once.
func (m *migrator) replay(ctx context.Context, path string) (*protocol.Outcome, error) {
	t, err := resolve(m.cmd, m.settings, []string{path})
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %#v", t.pkg.Dir, t.Build)
	b, isBuilt := m.builds[key]
	if !isBuilt {
		b.binary, b.err = m.app.compile(ctx, &t.settings, t.pkg)
		m.builds[key] = b
	}
	if b.err != nil {
		return nil, b.err
	}
	p, err := m.app.play(ctx, b.binary, t, protocol.ModeMigrate)
	if errors.Is(err, errFailed) {
		err = errors.New("the test binary died")
	}
	return p.replayed, err
}
