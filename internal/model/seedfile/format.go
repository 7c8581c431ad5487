// Package seedfile reads and writes seed files: one run's choices as text.
// docs/seed-files.md describes the format.
package seedfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

const (
	// Version is the format that Marshal writes, and the newest that Parse reads.
	Version = 2

	// MaxSize is the size of the largest seed file, in bytes.
	MaxSize = 64 << 20

	magic          = "racelab seed"
	greeting       = "# One run of a simulation test. To see it: simrun replay FILE"
	maxWarmUps     = 1000
	numbersPerLine = 6
	maxMessage     = 500 // bytes
)

// Marshal returns the seed file of o. Of the failure it keeps the kind, the
// cause and the first line of the message.
func Marshal(o *protocol.Outcome) []byte {
	var w writer
	w.printf("%s %d\n%s\n\n", magic, Version, greeting)

	w.text("package", o.Package)
	w.text("test", o.Test)
	w.count("call", o.Call)
	w.text("run", o.Selection.Run)
	w.text("skip", o.Skip)
	w.text("with", o.With)
	w.text("go", o.GoVersion)
	w.text("build", o.BuildMode)
	w.text("tags", o.Tags)
	w.text("instrument", o.Instrument)
	w.flag("adopted", o.Adopted)
	w.flag("leaks", o.Leaks)
	if o.Stalls > 0 {
		w.text("stalls", strings.Replace(o.Stalls.String(), "µ", "u", 1))
	}
	w.count("rapid-steps", o.RapidSteps)
	w.flag("short", o.Short)
	w.flag("fresh-globals", o.FreshGlobals)
	w.flag("lifelike-clock", o.LifelikeClock)
	w.count("max-steps", o.MaxSteps)
	w.text("start-up", o.StartUp)

	w.WriteByte('\n')
	if f := o.Failure; f != nil {
		w.text("failure", string(f.Kind))
		w.text("message", headline(f.Message))
		w.text("cause", f.Cause)
	}
	w.text("hash", o.Hash)
	w.count("certain-after", o.CertainAfter)
	w.text("seed", o.Seed)

	w.WriteByte('\n')
	w.count("rules", int(cmp.Or(o.Rules, choice.CurrentRules)))
	w.points(o.Script.Points)
	w.count("warm-ups", o.Prelude.WarmUps)
	w.numbers("prelude", o.Prelude.Seeds)
	w.numbers("noise", []uint64{o.Script.Noise})
	w.numbers("draws", o.Script.Words)
	for _, c := range o.Script.Choices {
		w.choice(c)
	}
	w.WriteString("end\n")
	return w.Bytes()
}

// writer writes lines, leaving out those whose value is zero.
type writer struct{ bytes.Buffer }

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.Buffer, format, args...) }

func (w *writer) text(key, value string) {
	if value != "" {
		w.printf("%s %s\n", key, quote(value))
	}
}

func (w *writer) count(key string, n int) {
	if n > 0 {
		w.printf("%s %d\n", key, n)
	}
}

func (w *writer) flag(key string, on bool) {
	if on {
		w.WriteString(key + "\n")
	}
}

func (w *writer) numbers(key string, all []uint64) {
	for line := range slices.Chunk(all, numbersPerLine) {
		w.WriteString(key)
		for _, n := range line {
			w.printf(" %x", n)
		}
		w.WriteByte('\n')
	}
}

// points names the classes in the order of their bits. A class with no name is
// written as a number, which Parse refuses: left out, it would change the run.
func (w *writer) points(set choice.Points) {
	if set == 0 {
		return
	}
	w.WriteString("points")
	for class := choice.Points(1); class != 0; class <<= 1 {
		if set.Has(class) {
			w.printf(" %s", cmp.Or(choice.PointNames[class], strconv.Itoa(int(class))))
		}
	}
	w.WriteByte('\n')
}

func (w *writer) choice(c choice.Choice) {
	attribute := func(key, value string) {
		if value != "" {
			w.printf(" %s=%s", key, quote(value))
		}
	}
	w.WriteString(c.Kind.String())
	attribute("who", c.Who)
	attribute("at", c.Site)
	if c.Visit > 0 {
		w.printf(" visit=%d", c.Visit)
	}
	labelKey, answer := "name", strconv.FormatUint(c.Answer, 10)
	if c.Kind.IsSwitch() {
		labelKey, answer = "to", strconv.FormatUint(c.Answer, 16)
	}
	attribute(labelKey, c.Label)
	w.printf(" step=%d ask=%x.%d.%d answer=%s\n", c.Step, uint64(c.Asker), c.Point, c.Nth, answer)
}

// quote leaves plain words bare, and makes anything else a Go string.
func quote(s string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }
	if s[0] == '#' || strings.ContainsFunc(s, odd) {
		return strconv.Quote(s)
	}
	return s
}

// headline returns the first line of message that is not blank.
func headline(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if len(line) > maxMessage {
		line = strings.ToValidUTF8(line[:maxMessage-len("...")], "") + "..."
	}
	return strings.TrimSpace(line)
}
