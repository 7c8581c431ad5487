package report

import (
	"fmt"
	"slices"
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
		item("replay", Command(withArguments([]string{"simrun", "replay", notAFlag(o.SeedFile)}, "--", o.Args)...))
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

func withArguments(command []string, separator string, args []string) []string {
	if len(args) == 0 {
		return command
	}
	return slices.Concat(command, []string{separator}, args)
}

func seedCommand(o *protocol.Outcome) string {
	if o.Adopted {
		return Command(withArguments(append(adoptedReplay(o.Identity), o.Seed), "--", o.Args)...)
	}
	return Command(withArguments(goTest(o.Identity, "-sim.seed="+o.Seed), "-args", o.Args)...)
}

// crashCommand is a command that lacks only a seed at its end.
func crashCommand(id protocol.Identity, ownFlags []string) string {
	if id.Adopted {
		return Command(adoptedReplay(id)...) + " "
	}
	return Command(withArguments(goTest(id), "-args", ownFlags)...) + " -sim.seed="
}

// words is a command line.
type words []string

func (w *words) add(when bool, word string) {
	if when {
		*w = append(*w, word)
	}
}

// packageOf names the package by import path, which works from any folder of the module.
func packageOf(id protocol.Identity) string {
	if id.Package == "" || id.Package == "command-line-arguments" {
		return "."
	}
	return id.Package
}

func adoptedReplay(id protocol.Identity) words {
	w := words{"simrun", "replay", "--adopt"}
	w.add(strings.Contains(id.BuildMode, "race"), "--race")
	w.add(strings.Contains(id.BuildMode, "debug"), "--unoptimised")
	w.add(id.Tags != "", "--tags="+id.Tags)
	w.add(id.Instrument != "", "--instrument="+id.Instrument)
	w.add(id.Leaks, "--leaks")
	w.add(!id.FreshGlobals, "--fresh=false")
	w.add(id.Stalls > 0, "--stalls="+id.Stalls.String())
	w.add(id.Short, "--short")
	return append(w, packageOf(id), id.Test)
}

func goTest(id protocol.Identity, flags ...string) words {
	var w words
	if id.Instrument != "" {
		w = words{"env", protocol.EnvInstrument + "=" + id.Instrument}
	}
	w = append(w, "go", "test")
	w.add(strings.Contains(id.BuildMode, "race"), "-race")
	w.add(strings.Contains(id.BuildMode, "debug"), "-gcflags=all=-N -l")
	w.add(id.Tags != "", "-tags="+id.Tags)
	w.add(id.Short, "-short")
	w = append(w, packageOf(id), "-run", protocol.RunPattern(id.Test))
	w = append(w, flags...)
	w.add(id.FreshGlobals, "-sim.fresh")
	w.add(id.Stalls > 0, "-sim.stalls="+id.Stalls.String())
	w.add(id.RapidSteps != 0 && id.RapidSteps != defaultRapidSteps, fmt.Sprint("-rapid.steps=", id.RapidSteps))
	return w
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
