// Package trace holds the record of one run and its verdict, as plain data.
package trace

import (
	"fmt"
	"path"
	"time"
)

// Site is a place in the source. The zero Site means nowhere.
type Site struct {
	File string // as the compiler recorded it: absolute, or module-relative under -trimpath
	Line int
	Func string // with its package path
}

// String returns the short form, such as "submitted.go:58".
func (s Site) String() string {
	if s.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(s.File), s.Line)
}

// World stands in for a goroutine index in steps that no goroutine takes.
const World = -1

// Goroutine describes one goroutine. Its index is its place in creation order.
type Goroutine struct {
	Name    string // unique, after its function: "main", "ack#1"
	Node    string // empty outside nodes
	Parent  int    // World for the body and for timer functions
	Created Site
}

// Step is one event.
type Step struct {
	N         int // the run's step count; annotations share the N of the step before
	Goroutine int
	Op        Op
	Site      int           // index into Trace.Sites; 0 is nowhere
	Time      time.Duration // virtual, since the run began
	Object    int           `json:",omitempty"` // numbers channels, locks and addresses by first use, from 1
	Text      string        `json:",omitempty"` // a log line, a fault's name, a message's description
	Value     string        `json:",omitempty"` // of an atomic or a plain number: "2", or "2 -> 1"
	Link      int           `json:",omitempty"` // shared by a message, its delivery and the resumption that it causes
	Node      string        `json:",omitempty"` // the host, for a message or a delivery
	Blocked   bool          `json:",omitempty"` // the goroutine had to wait here
	Preempted bool          `json:",omitempty"` // the goroutine was preempted after this step
	Switched  bool          `json:",omitempty"` // the scheduler ended its turn after this step, for fairness
	Minor     bool          `json:",omitempty"` // the fault befell one packet or one write
	Cause     int           `json:",omitempty"` // the N of the step that started or woke the goroutine
	Before    int           `json:",omitempty"` // if Preempted or Switched: the site of the step it was about to take

	Awaits string `json:",omitempty"` // if Blocked: "chan receive", "data from kv1", ...
	ReadBy int    `json:",omitempty"` // of a delivery: the N of the step that read the first of it

	Answers int       `json:",omitempty"` // of a message: the Link of the request that it replies to
	Cases   []int     `json:",omitempty"` // of a select: its channels, numbered as Object is
	File    *FileCall `json:",omitempty"` // what the step did on a simulated disk; of a loss, only the file
	Lost    []int     `json:",omitempty"` // of a fault: the N of each step whose change it took back

	// Where Site or Before is in the standard library, these are the program's lines that called it, if any did.
	From       int `json:",omitempty"`
	BeforeFrom int `json:",omitempty"`
}

// Certain is the text of the log line that racelab puts after the step which seals a long run's failure.
const Certain = "from here on, the failure came in every ending that was tried"

// FileCall is a system call on a simulated disk.
type FileCall struct {
	N          int    `json:"-"` // of its step, while the run lasts
	Name       string // as Linux has it; empty in a step that only led up to one
	Host, Path string
	To         string `json:",omitempty"` // the second path of a rename or a link
	Folder     bool   `json:",omitempty"` // Path is that of an open folder
	Changes    bool   `json:",omitempty"` // it changed a file or a name
	Syncs      bool   `json:",omitempty"`
	Bytes      int    `json:",omitempty"` // read or written
	Error      string `json:",omitempty"`
}

// Trace is the record of a run.
type Trace struct {
	Goroutines []Goroutine
	Sites      []Site
	Steps      []Step
	Omitted    int // steps dropped from the middle of a very long run; see the gap in N

	Calls []Call `json:",omitempty"` // of a history that failed, in the order in which they began

	Buffered map[int]bool `json:",omitempty"` // the objects that are channels with a buffer
}
