package baseline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/source"
)

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestAnEntrySurvivesEditsElsewhere(t *testing.T) {
	entry := func(test string, kind trace.Kind, text string, line int) Entry {
		site := trace.Site{File: save(t, "a.go", text), Line: line}
		failure := &trace.Failure{Kind: kind, Site: site, Cause: string(kind) + " " + site.String()}
		return EntryOf("p", &protocol.Outcome{Identity: protocol.Identity{Test: test}, Failure: failure}, source.NewReader(""))
	}
	const before = "package p\nfunc (q *Queue[T]) Put() {\n\tq.n++\n}\n"
	const after = "package p\nfunc get() {\n\tq.n++\n}\nfunc (q *Queue[T]) Put() { go func() {\n\t\tq.n++   // why\nq.m++\n}() }\n"
	known := entry("TestA/b", trace.Panic, before, 3)
	require.Equal(t, "p TestA/b panic Queue.Put `q.n++`", known.String())
	require.True(t, known.Covers(entry("TestA", trace.Panic, after, 6)))
	require.False(t, known.Covers(entry("TestA/b", trace.Panic, after, 3)), "another function")
	require.False(t, known.Covers(entry("TestA/b", trace.Panic, after, 7)), "another line")
	require.False(t, known.Covers(entry("TestA/c", trace.Panic, before, 3)), "another test")
	require.True(t, entry("TestA", trace.Race, before, 3).Covers(entry("TestB", trace.Race, after, 6)))
}

func TestAFileKeepsItsComments(t *testing.T) {
	const text = "# ours\n\np TestA crash\n# slow to fix\np TestB race f \"a `#` b\" g `c` # since May\n# the end\n"
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n"), strings.TrimSpace(text)} {
		f, err := Read(save(t, "known", saved))
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, f.Write(&out))
		require.Equal(t, text, out.String())
	}
}

func TestABrokenLineIsNamed(t *testing.T) {
	for _, line := range []string{"<<<<<<< HEAD", "p TestA mishap", "p TestA race f", "p TestA race f `g"} {
		_, err := Read(save(t, "known", "# ours\n"+line))
		require.ErrorContains(t, err, "known:2: ", line)
	}
}
