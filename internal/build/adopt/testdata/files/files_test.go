package files

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	workDir  string // that TestMain made among the temporary files
	readOnly *os.File
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func TestMain(m *testing.M) {
	workDir = get(os.MkdirTemp("", "work"))
	must(os.WriteFile(workDir+"/prepared", []byte("prepared"), 0o666))
	must(os.WriteFile("generated", []byte("generated"), 0o666))
	must(os.Rename("local", "local.aside"))
	readOnly = get(os.Open("fixtures/one"))
	if os.Getenv("FILES_BUILD") != "" {
		must(exec.Command("sh", "-c", ": >built").Run())
	}
	code := m.Run()
	_ = os.Remove("built")
	must(os.Rename("local.aside", "local"))
	must(os.Remove("generated"))
	must(os.RemoveAll(workDir))
	os.Exit(code)
}

func has(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Fatalf("%s has %q (%v), want %q", path, got, err, want)
	}
}

// extend fails if an earlier run's change is still there.
func extend(t *testing.T, path, before string) {
	t.Helper()
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			f := get(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666))
			get(f.WriteString("+"))
			must(f.Close())
		})
	}
	both.Wait()
	has(t, path, before+"++")
}

func TestOwnWrites(t *testing.T) {
	extend(t, "fixed", "")
	extend(t, "settings", "settings")
	extend(t, os.Getenv("FILES_SHARED")+"/theirs", "theirs")
	extend(t, filepath.Join(os.TempDir(), "fixed"), "")
	key := make([]byte, 32)
	rand.Read(key)
	must(os.WriteFile("signing.key", key, 0o600))
}

func TestOwnStartUp(t *testing.T) {
	extend(t, "generated", "generated")
	extend(t, workDir+"/prepared", "prepared")
	extend(t, "local.aside", "local")
	must(os.RemoveAll(workDir))
	get(initLog.WriteString("once"))
	has(t, "init.log", "once")
	if os.TempDir() != tempAtInit {
		t.Fatal("the temporary folder has moved")
	}

	text := make([]byte, 5)
	extend(t, "fixtures/one", "one")
	if get(readOnly.Read(text)); string(text) != "one++" {
		t.Fatalf("TestMain's descriptor reads %q", text)
	}
}

func TestOwnFixtures(t *testing.T) {
	aside := t.TempDir()
	must(os.Rename("settings", aside+"/settings"))
	must(os.Symlink(get(filepath.Abs("fixtures/one")), aside+"/soft"))
	must(os.Link("fixtures/two", aside+"/hard"))
	extend(t, aside+"/soft", "one")
	extend(t, aside+"/hard", "two")
	t.Chdir("fixtures")
	must(os.Rename("../fixtures", "../moved"))
	has(t, "two", "two++")
	must(os.Remove("two"))
	if dir, names := get(os.Getwd()), get(filepath.Glob("*")); filepath.Base(dir) != "moved" || !slices.Equal(names, []string{"one"}) {
		t.Fatalf("%s has %q", dir, names)
	}
}

func TestOwnMapping(t *testing.T) {
	seen := get(syscall.Mmap(int(get(os.Open("settings")).Fd()), 0, 1, syscall.PROT_READ, syscall.MAP_SHARED))
	f := get(os.OpenFile("settings", os.O_RDWR, 0))
	get(syscall.Mmap(int(f.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED))[0]++
	if extend(t, "settings", "tettings"); seen[0] != 't' {
		t.Fatal("the earlier mapping missed the change")
	}
}

func TestC(t *testing.T) {
	if appendInC == nil {
		t.Skip("no cgo")
	}
	dir := t.TempDir()
	t.Chdir(dir)
	for _, path := range []string{dir + "/absolute", "relative", os.TempDir() + "/fixed"} {
		if !appendInC(path) {
			t.Fatal("C cannot write", path)
		}
		extend(t, path, "C")
	}
}

func TestCElsewhere(t *testing.T) {
	if appendInC == nil {
		t.Skip("no cgo")
	}
	if appendInC("settings") || appendInC("new") {
		t.Fatal("C code has written to a real file")
	}
}

func TestCutShort(t *testing.T) {
	aside := filepath.Join(t.TempDir(), "settings")
	must(os.Rename("settings", aside))
	defer os.Rename(aside, "settings")
	must(exec.Command("sh", "-c", ":").Run())
}

func TestKernelsFile(t *testing.T) { must(os.WriteFile("/proc/self/comm", []byte("renamed"), 0o666)) }

func TestInheritedDescriptor(t *testing.T) { get(syscall.Write(3, []byte("more"))) }

// TestKilled says when it has done its worst, and waits to be killed.
func TestKilled(t *testing.T) {
	if os.Getenv("FILES_FAIL") != "" && os.Getenv("RACELAB_PLAIN") == "" {
		t.Fatal("so that a plain run follows")
	}
	must(os.Rename("settings", os.TempDir()+"/settings"))
	must(os.RemoveAll("fixtures"))
	must(os.RemoveAll(os.Getenv("FILES_SHARED")))
	fmt.Println("ready")
	if os.Getenv("FILES_FAIL") == "" {
		pause := syscall.NsecToTimespec(int64(time.Minute))
		for syscall.Nanosleep(&pause, &pause) != nil {
		}
	}
}
