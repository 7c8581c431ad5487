package trace

import (
	"path"
	"slices"
)

// Aim is the lines that a failure's log names.
type Aim []AimedLine

// AimedLine is one of them.
type AimedLine struct {
	File      string // the base name, since a log comes from another machine
	Line      int
	Innermost bool // the failure or a wait was here, and not in a call from here
}

// Closeness says how close a site is to an Aim.
type Closeness uint8

const (
	Far    Closeness = iota
	Around           // in the file of an innermost line, or by any line
	Near             // by an innermost line
)

// nearLines is about half of a long function.
const nearLines = 15

// Closeness returns that of a site.
func (a Aim) Closeness(s Site) (closest Closeness) {
	for _, l := range a {
		isBy := max(l.Line-s.Line, s.Line-l.Line) <= nearLines
		switch {
		case l.File != path.Base(s.File):
		case isBy && l.Innermost:
			return Near
		case isBy || l.Innermost:
			closest = Around
		}
	}
	return closest
}

// Hits reports whether a site is one of the innermost lines.
func (a Aim) Hits(s Site) bool {
	return slices.Contains(a, AimedLine{File: path.Base(s.File), Line: s.Line, Innermost: true})
}
