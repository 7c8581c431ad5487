package sim

import (
	"bytes"
	"io"
	"testing"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/driver"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file has the methods of testing.TB that give a run something of its own.

var _ testing.TB = (*T)(nil)

// sealed lends T the private method of testing.TB. T declares all the others.
type sealed interface{ testing.TB }

var seal sealed = new(testing.T)

// lazily returns a field of t, which the first caller fills in. It takes no step.
func lazily[V comparable](t *T, field *V, create func() V) V {
	t.world()
	rt.Enter()
	defer rt.Leave()
	var unset V
	if *field == unset {
		*field = create()
		rt.RaceRelease(unsafe.Pointer(field))
	}
	rt.RaceAcquire(unsafe.Pointer(field))
	return *field
}

// TempDir returns a new, empty directory on the real disk. It is removed when the
// run is over, however it ends, and so after the nodes have stopped.
func (t *T) TempDir() string {
	dir, err := driver.TempDir(t.world(), "dir")
	if err != nil {
		t.Fatalf("TempDir: %v", err)
	}
	return dir
}

// ArtifactDir returns the same [T.TempDir] at each call. It is not kept, even
// under -artifacts, since there would be one for each run.
func (t *T) ArtifactDir() string {
	if t.test != nil {
		return t.test.ArtifactDir()
	}
	var err error
	dir := lazily(t, &t.artifacts, func() (dir string) {
		dir, err = driver.TempDir(t.world(), "artifacts")
		return dir
	})
	if err != nil {
		t.Fatalf("ArtifactDir: %v", err)
	}
	return dir
}

// Setenv calls [os.Setenv], and restores the variable in a cleanup.
func (t *T) Setenv(key, value string) {
	t.world()
	driver.Setenv(t, key, value)
}

// Chdir calls [os.Chdir], and changes back in a cleanup. On Unix it sets PWD too.
func (t *T) Chdir(dir string) {
	t.world()
	driver.Chdir(t, dir)
}

// Attr logs an attribute. Like [testing.T.Attr], it refuses a key with a space
// and a value with a line break.
func (t *T) Attr(key, value string) {
	t.standIn().Attr(key, value)
	t.Logf("%s = %s", key, value)
}

// Output returns a writer whose lines go to the run's trace, like those of [T.Log].
// What is written outside any run is dropped.
func (t *T) Output() io.Writer {
	return lazily(t, &t.output, func() *output { return new(output) })
}

// output cuts what is written into lines. It is used only inside Enter.
type output struct {
	partial []byte // a line that has not ended yet
}

func (o *output) Write(p []byte) (int, error) {
	w := sched.Current()
	if w == nil {
		return len(p), nil
	}
	rt.Enter()
	defer rt.Leave()
	if !w.Observed() {
		return len(p), nil
	}
	for line := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(line, []byte("\n"))
		o.partial = append(o.partial, text...)
		if ended {
			o.endLine(w)
		}
	}
	return len(p), nil
}

func (o *output) endLine(w *sched.World) {
	w.Log(trace.OpLog, string(o.partial))
	o.partial = o.partial[:0]
}

// flushOutput ends a line that was left open, so that it comes before what follows.
// It is no cleanup, since that would add a step to the runs in which rapid asks for an Output.
func (t *T) flushOutput() {
	rt.Enter()
	if o := t.output; o != nil && len(o.partial) > 0 {
		o.endLine(t.world())
	}
	rt.Leave()
}
