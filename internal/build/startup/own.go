package startup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
)

// StartUp is what the program's init functions and TestMain did in one process.
type StartUp struct {
	Seed    string // gives another process the same readings; "" if the program took none
	Repeats bool   // the search's base alone would give them

	Secrets []string // the files that may hold what it drew from crypto/rand

	// What it did after a reading, and so perhaps under a name that was made from one.
	UsesTemp bool   // it wrote in the temporary folder
	Outside  string // its first deed that a process with the same readings could collide with, or ""
}

// Taken before TestMain can change them.
var (
	tempDir       = os.TempDir()
	packageDir, _ = os.Getwd()
)

// Private lists the folders in which an adopted process writes only for itself.
var Private []string

// Own describes this process's start-up, which must have ended.
var Own = sync.OnceValue(func() StartUp { return describe(rt.StartUp()) })

// ForChild returns the seed for a process that runs beside this one and is to read what
// wanted says. It is a seed of its own if the two could get in each other's way.
func (s StartUp) ForChild(wanted string) string {
	if wanted == "" || s.Outside != "" && (wanted == s.Seed || wanted == Fixed) {
		return rt.OwnStartUp
	}
	return wanted
}

func describe(words []uint64, acts []rt.StartUpAct) (s StartUp) {
	const noiseWord = 2
	var read rt.Act
	private := slices.Clone(Private) // and paths with truly random names
	invented, serves := false, false
	for _, act := range acts {
		if !isProgram(act.Function) {
			continue
		}
		path := act.Name
		if !filepath.IsAbs(path) {
			path = filepath.Join(packageDir, path)
		}
		switch act.What {
		case rt.InventedName:
			invented = true
		case rt.Wrote, rt.MadeFolder:
			if invented {
				private, invented = append(private, path), false
			}
			if within("/dev", path) || slices.ContainsFunc(private, func(dir string) bool { return within(dir, path) }) {
				continue
			}
			if act.What == rt.Wrote && (read&rt.DrewSecret != 0 || drawsSecret(acts, act.Function)) && !slices.Contains(s.Secrets, path) {
				s.Secrets = append(s.Secrets, path)
			}
			inTemp := within(tempDir, path) && !within(packageDir, path)
			s.UsesTemp = s.UsesTemp || read != 0 && inTemp
			s.noteOutside(read != 0 && !inTemp, "wrote "+path)
		case rt.Started:
			s.noteOutside(read != 0, "ran "+act.Name)
		case rt.Bound:
			serves = true
		case rt.Connected:
			s.noteOutside(read != 0 && !serves, "connected to a server")
		default:
			read |= act.What
		}
	}
	if read != 0 {
		s.Seed = format(words)
	}
	s.Repeats = read == 0 || s.Seed == Fixed || words[noiseWord] == 0 && read&(rt.ReadPid|rt.DrewSecret) == 0
	return s
}

// drawsSecret covers a function that opens a file first, and then makes the key.
func drawsSecret(acts []rt.StartUpAct, function string) bool {
	return slices.ContainsFunc(acts, func(act rt.StartUpAct) bool { return act.Function == function && act.What&rt.DrewSecret != 0 })
}

func (s *StartUp) noteOutside(counts bool, deed string) {
	if counts && s.Outside == "" {
		s.Outside = deed
	}
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// isProgram reports whether an init function is neither the engine's nor the standard library's.
func isProgram(function string) bool {
	pkg := strings.TrimSuffix(strings.TrimRight(function, ".0123456789"), ".init")
	top, _, _ := strings.Cut(pkg, "/")
	return layout.OfPackage(pkg, slices.Contains(strings.Fields(rt.StdRoots), top), false).IsProgram()
}
