package trace

// Remark is something about a package-level variable that the runs with fresh globals have shown.
type Remark struct {
	Kind     RemarkKind
	Variable string `json:",omitempty"` // "" if no variable leads to it
	Site     Site   `json:",omitzero"`
}

// RemarkKind says what a Remark is of.
type RemarkKind uint8

const (
	SharedVariable  RemarkKind = iota // runs change what it leads to, and the real process uses that too
	SharedMapping                     // a mapping is too large to copy
	OwnCopy                           // code that the test calls reads the body's copy of what only a node has changed
	BlindCheck                        // the test itself does
	CallsC                            // each run needs a process of its own, and its nodes share what is at the Site
	ResumesIterator                   // the same, for an iter.Pull from before the simulation
)

// NeedsProcess reports whether the remark is of something that cannot be put back after a run.
func (r Remark) NeedsProcess() bool { return r.Kind == CallsC || r.Kind == ResumesIterator }
