package report

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// defaultRapidSteps is the default of -rapid.steps, which a command need not repeat.
const defaultRapidSteps = 30

// Commands returns the ways to see the failure again, one a line. It leaves out
// any command that was not seen to work.
func Commands(o *protocol.Outcome) string {
	var b strings.Builder
	item := func(label, text string) { fmt.Fprintf(&b, "%-9s %s\n", label+":", text) }

	switch {
	case o.SeedFile != "" && o.FileReplays:
		item("replay", Command("simrun", "replay", notAFlag(o.SeedFile)))
	case o.SeedFile != "":
		item("saved", Quote(o.SeedFile))
	}
	switch {
	case o.Seed != "" && o.SeedReplays && o.Shrunk:
		item("unshrunk", seedCommand(o))
	case o.Seed != "" && o.SeedReplays:
		item("rerun", seedCommand(o))
	case o.Seed != "":
		item("seed", Line(o.Seed))
	}
	if o.Base != "" {
		item("search", Command("-sim.base="+o.Base))
	}
	if o.SeedText != "" {
		b.WriteString("the seed file could not be saved; put these lines in a file whose name ends in .seed:\n")
		b.WriteString(indent(Text(o.SeedText), "    ") + "\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func notAFlag(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// seedCommand names the package by import path, which works from any folder of the module.
func seedCommand(o *protocol.Outcome) string {
	pkg := o.Package
	if pkg == "" || pkg == "command-line-arguments" {
		pkg = "."
	}
	var words []string
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	race, debug := strings.Contains(o.BuildMode, "race"), strings.Contains(o.BuildMode, "debug")
	steps := o.RapidSteps != 0 && o.RapidSteps != defaultRapidSteps
	if o.Adopted {
		words = []string{"simrun", "replay", "--adopt"}
		add(race, "--race")
		add(debug, "--unoptimised")
		add(o.Tags != "", "--tags="+o.Tags)
		add(o.Leaks, "--leaks")
		add(o.Stalls > 0, "--stalls="+o.Stalls.String())
		add(o.Short, "--short")
		return Command(append(words, pkg, o.Test, o.Seed)...)
	}
	words = []string{"go", "test"}
	add(race, "-race")
	add(debug, "-gcflags=all=-N -l")
	add(o.Tags != "", "-tags="+o.Tags)
	add(o.Short, "-short")
	words = append(words, pkg, "-run", protocol.RunPattern(o.Test), "-sim.seed="+o.Seed)
	add(o.Stalls > 0, "-sim.stalls="+o.Stalls.String())
	add(steps, fmt.Sprint("-rapid.steps=", o.RapidSteps))
	return Command(words...)
}

func indent(text, prefix string) string {
	all := strings.Split(text, "\n")
	for i, line := range all {
		if line != "" {
			all[i] = prefix + line
		}
	}
	return strings.Join(all, "\n")
}
