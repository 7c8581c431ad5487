package structure

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// layers are the folders of internal/ in the order of a run's flow. Each may
// import itself and those before it.
var layers = []string{"model", "build", "engine", "machine", "search", "present", "explore", "simrun"}

// isSupport reports whether dir serves the project's tests and upkeep, and may import anything.
func isSupport(dir string) bool {
	return within("internal/suite", dir) || within("internal/tools", dir)
}

// layerOf returns dir's place in layers, or -1. The package internal itself
// only embeds files, so it stands with the first.
func layerOf(dir string) int {
	if dir == "internal" {
		return 0
	}
	return slices.IndexFunc(layers, func(layer string) bool { return within("internal/"+layer, dir) })
}

// forbidden says why file may not import the package in dir, or is empty if it may.
func forbidden(file sourceFile, dir string) string {
	from := file.dir()
	switch {
	case within("components", from) && !within("components", dir) && dir != "sim/probe":
		return "components are ordinary code, and know only sim/probe"
	case file.isTest() || isSupport(from):
		return ""
	case isSupport(dir):
		return "only tests import suite and tools"
	case within("internal", from) && (layerOf(dir) < 0 || layerOf(dir) > layerOf(from)):
		return "a folder imports only those before it in " + strings.Join(layers, ", ")
	}
	return ""
}

func importFaults(files []sourceFile) (faults []string) {
	for _, file := range files {
		if dir := file.dir(); within("internal", dir) && layerOf(dir) < 0 && !isSupport(dir) {
			faults = append(faults, file.name+" is in a folder that has no place in the list of layers")
			continue
		}
		for _, dir := range file.own {
			if why := forbidden(file, dir); why != "" {
				faults = append(faults, fmt.Sprintf("%s imports %s: %s", file.name, dir, why))
			}
		}
	}
	return faults
}

// probeFaults follows the imports of sim/probe, which users' production code
// links. They may lead to plain data and to the standard library, less testing.
func probeFaults(files []sourceFile) (faults []string) {
	linked := []string{"sim/probe"}
	for i := 0; i < len(linked); i++ {
		for _, file := range files {
			if file.dir() != linked[i] || file.isTest() {
				continue
			}
			for _, dir := range file.own {
				if !within("internal/model", dir) {
					faults = append(faults, fmt.Sprintf("sim/probe links %s, through %s", dir, file.name))
				} else if !slices.Contains(linked, dir) {
					linked = append(linked, dir)
				}
			}
			for _, imported := range file.outside {
				if first, _, _ := strings.Cut(imported, "/"); first == "testing" || strings.Contains(first, ".") {
					faults = append(faults, fmt.Sprintf("sim/probe links %s, through %s", imported, file.name))
				}
			}
		}
	}
	return faults
}

func TestImportsPointOneWay(t *testing.T) {
	reportFaults(t, importFaults(sourceFiles(t, checkout)))
}

func TestProbeLinksNoSimulator(t *testing.T) {
	files := sourceFiles(t, checkout)
	if !slices.ContainsFunc(files, func(file sourceFile) bool { return file.dir() == "sim/probe" }) {
		t.Fatal("there is no sim/probe")
	}
	reportFaults(t, probeFaults(files))
}

func TestWrongImportsAreFound(t *testing.T) {
	tree := treeOf(map[string]string{
		"components/a/a.go":           `package a; import ("@/components/b"; "@/sim/probe"; "@/sim")`,
		"components/a/a_test.go":      `package a; import "@/clock"`,
		"internal/build/b/stock.go":   "//go:build !racelab\n\npackage b; import \"@/internal/engine/e\"",
		"internal/build/b/tagged.go":  "//go:build racelab\n\npackage b; import \"@/internal/search/s\"",
		"internal/engine/e/e.go":      `package e; import ("@/internal"; "@/internal/model/m"; "@/internal/engine/f"; "@/sim")`,
		"internal/engine/e/e_test.go": `package e; import ("@/sim"; "@/internal/suite/golden")`,
		"internal/models/m.go":        `package models`,
		"internal/suite/golden/g.go":  `package golden; import ("@/sim"; "@/internal/tools/t")`,
		"sim/sim.go":                  `package sim; import ("@/internal/explore"; "@/internal/tools/t")`,
	})
	order := ": a folder imports only those before it in " + strings.Join(layers, ", ")
	wantFaults(t, importFaults(sourceFiles(t, tree)),
		"components/a/a.go imports sim: components are ordinary code, and know only sim/probe",
		"components/a/a_test.go imports clock: components are ordinary code, and know only sim/probe",
		"internal/build/b/stock.go imports internal/engine/e"+order,
		"internal/build/b/tagged.go imports internal/search/s"+order,
		"internal/engine/e/e.go imports sim"+order,
		"internal/models/m.go is in a folder that has no place in the list of layers",
		"sim/sim.go imports internal/tools/t: only tests import suite and tools")
}

func TestAHeavyProbeIsFound(t *testing.T) {
	tree := treeOf(map[string]string{
		"sim/probe/probe.go":          `package probe; import ("sync"; "testing"; "@/internal/model/hook")`,
		"sim/probe/probe_test.go":     `package probe; import "@/sim"`,
		"internal/model/hook/hook.go": `package hook; import ("@/internal/engine/sched"; "example.test/lib")`,
	})
	wantFaults(t, probeFaults(sourceFiles(t, tree)),
		"sim/probe links testing, through sim/probe/probe.go",
		"sim/probe links internal/engine/sched, through internal/model/hook/hook.go",
		"sim/probe links example.test/lib, through internal/model/hook/hook.go")
}
