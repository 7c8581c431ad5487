package properties

import (
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/suite/golden"
	"github.com/racelab/racelab/sim"
)

const staleHint = "if the code changed, run make seeds"

func (h hunt) commonSeedPath() string {
	return filepath.Join("..", "seeds", h.seed+".seed")
}

// docsRelease is the Go release of the files directly in seeds, and of the traces
// in the docs. Where another release's library (its TLS, say) takes other steps,
// that release has a file of its own, in a folder named after it.
const docsRelease = "go1.26"

var release = version.Lang(strings.Fields(runtime.Version())[0])

func (h hunt) releaseSeedPath() string {
	return filepath.Join("..", "seeds", release, h.seed+".seed")
}

func (h hunt) seedPath() string {
	if _, err := os.Stat(h.releaseSeedPath()); err == nil {
		return h.releaseSeedPath()
	}
	return h.commonSeedPath()
}

// replay runs the committed seed file, and requires the symptom.
func (h hunt) replay(t *testing.T) *sim.Failure {
	t.Helper()
	require.FileExists(t, h.seedPath(), staleHint)
	run := sim.Replay(t, h.seedPath(), h.body, h.options...)
	require.NotNil(t, run.Failure, "%s no longer fails: %s", h.seedPath(), staleHint)
	h.requireSymptom(t, run.Failure)
	if release == docsRelease && runtime.GOARCH == "amd64" {
		stored, err := seedfile.Read(h.seedPath())
		require.NoError(t, err)
		require.Equal(t, stored.Hash, run.Hash, "%s fails by other steps: %s", h.seedPath(), staleHint)
	}
	return run.Failure
}

// replayReleased requires the symptom of each file that a release had in seeds. The folders are named after their stamps.
func (h hunt) replayReleased(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "released", "*", h.seed+".seed"))
	require.NoError(t, err)
	for _, path := range paths {
		run := sim.Replay(t, path, h.body, h.with(sim.NoShrink())...)
		require.NotNil(t, run.Failure, "%s no longer fails", path)
		h.requireSymptom(t, run.Failure)
	}
}

// rewrite finds the defect afresh, and stores its seed and its trace.
func (h hunt) rewrite(t *testing.T) {
	if release != docsRelease {
		require.NoError(t, os.RemoveAll(h.releaseSeedPath()))
		if sim.Replay(t, h.seedPath(), h.body, h.options...).Failure == nil {
			require.NoError(t, h.find(t, base).Failure.Save(h.releaseSeedPath()))
		}
		h.replay(t)
		return
	}
	require.NoError(t, h.find(t, base).Failure.Save(h.seedPath()))
	trace := traceText(h.replay(t))
	for _, block := range h.traceBlocks(t) {
		require.NoError(t, os.WriteFile(block.page, []byte(block.before+trace+block.after), 0o644))
	}
}

func (h hunt) checkDocs(t *testing.T, failure *sim.Failure) {
	t.Helper()
	if h.seedPath() != h.commonSeedPath() {
		return
	}
	for _, block := range h.traceBlocks(t) {
		require.Equal(t, traceText(failure), block.trace, "%s shows another trace: %s", block.page, staleHint)
	}
}

// pin holds the search that finds the defect to its stored hashes.
func (h hunt) pin(t *testing.T) {
	const runs = 40 // every strategy has a turn
	golden.Check(t, h.seed, runs, h.body, h.options...)
}

func traceText(failure *sim.Failure) string {
	return strings.TrimRight(failure.Report, "\n") + "\n"
}

// A traceBlock is a fenced block that follows the line <!-- trace: SEED -->.
type traceBlock struct {
	page                 string
	before, trace, after string
}

func (h hunt) traceBlocks(t *testing.T) []traceBlock {
	t.Helper()
	pattern := regexp.MustCompile("(?ms)^<!-- trace: " + regexp.QuoteMeta(h.seed) + " -->\n+```[a-z]*\n(.*?)^```$")
	var blocks []traceBlock
	for page, text := range incidentPages(t) {
		if at := pattern.FindStringSubmatchIndex(text); at != nil {
			blocks = append(blocks, traceBlock{page, text[:at[2]], text[at[2]:at[3]], text[at[3]:]})
		}
	}
	return blocks
}

func incidentPages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "docs", "incidents", "*.md"))
	require.NoError(t, err)
	pages := make(map[string]string)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

// A marker that names no seed, or that no block follows, would escape checkDocs.
func TestEveryTraceInTheDocsHasASeed(t *testing.T) {
	if os.Getenv("INCIDENTS") != "" {
		t.Skip("the seeds may not be written yet")
	}
	marker := regexp.MustCompile("<!-- trace: (.*?) -->(\n+```)?")
	pages := incidentPages(t)
	require.NotEmpty(t, pages)
	for page, text := range pages {
		for _, match := range marker.FindAllStringSubmatch(text, -1) {
			require.FileExists(t, hunt{symptom: symptom{seed: match[1]}}.seedPath(), "named in %s", page)
			require.NotEmpty(t, match[2], "%s: no fenced block follows %s", page, match[0])
		}
	}
}
