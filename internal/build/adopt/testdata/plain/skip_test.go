package plain

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

func TestSkipItself(t *testing.T) { t.Skip("needs a GPU") }

func TestSkipSubprocess(t *testing.T) {
	if err := exec.Command(os.Args[0], "-test.list=none").Run(); err != nil {
		t.Fatal(err)
	}
}

func TestSkipAllocs(t *testing.T) { testing.AllocsPerRun(1, func() {}) }

var registered bool

func TestSkipOnlyOnce(t *testing.T) {
	if registered {
		t.Fatal("registered twice")
	}
	registered = true
	runtime.Gosched()
}
