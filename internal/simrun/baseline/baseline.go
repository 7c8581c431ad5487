// Package baseline reads and writes the file of failures that a team knows of.
//
// Each line is one failure: a package, a test, a kind, and for each place a function and the text
// of a line in it. It holds no line numbers, so an edit elsewhere leaves it true.
package baseline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/racelab/racelab/internal/model/logtext"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	maxSize = 16 << 20
	heading = `# Known failures, which do not fail 'simrun run --baseline'. '--update-baseline' rewrites the list, and keeps comments.
# A line has a package, a test, a kind of failure, and the function and the source of each place.`
)

// Crash is the kind of a failure that no run stands for.
const Crash trace.Kind = "crash"

// Entry is one known failure.
type Entry struct {
	Package, Test string
	Kind          trace.Kind
	Places        []Place // sorted

	above   []string // lines of comment
	comment string
}

// Covers reports whether two are the same failure. A data race is the same in any test of
// a package. Any other may move between a test and its subtests.
func (e Entry) Covers(other Entry) bool {
	related := e.Kind == trace.Race && len(e.Places) > 0 || protocol.Within(e.Test, other.Test) || protocol.Within(other.Test, e.Test)
	return related && e.Package == other.Package && e.Kind == other.Kind && slices.Equal(e.Places, other.Places)
}

func (e Entry) String() string {
	words := []string{word(e.Package), word(e.Test), word(string(e.Kind))}
	for _, p := range e.Places {
		words = append(words, word(p.In), quote(p.Source))
	}
	return strings.Join(words, " ")
}

func word(text string) string {
	if text == "" || strings.ContainsAny(text[:1], "#`\"") || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return quote(text)
	}
	return text
}

func quote(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// File is a baseline.
type File struct {
	Entries     []Entry
	first, last []string // lines of comment that belong to no entry
}

// New returns an empty one.
func New() *File { return &File{first: strings.Split(heading, "\n")} }

// Read reads the file at a path. Its errors name the line.
func Read(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	data, err := io.ReadAll(io.LimitReader(source, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a baseline", path, maxSize>>20)
	}
	f := new(File)
	for n, line := range strings.Split(logtext.Decode(data), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" && len(f.Entries) == 0:
			f.first, f.last = append(f.first, f.last...), nil
		case line == "":
		case line[0] == '#':
			f.last = append(f.last, line)
		default:
			e, err := parse(line)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, n+1, err)
			}
			e.above, f.last = f.last, nil
			f.Entries = append(f.Entries, e)
		}
	}
	return f, nil
}

var kinds = []trace.Kind{Crash, trace.Assertion, trace.Panic, trace.Deadlock, trace.Leak, trace.Livelock, trace.Race, trace.Nondeterminism, trace.Unreached}

func parse(line string) (e Entry, _ error) {
	var words []string
	for line != "" && line[0] != '#' {
		text := strings.Fields(line)[0]
		length := len(text)
		if line[0] == '`' || line[0] == '"' {
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return e, errors.New("quoted text has no closing quote, or a bad escape")
			}
			text, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			length = len(quoted)
		}
		words, line = append(words, text), strings.TrimSpace(line[length:])
	}
	if len(words) < 3 || len(words)%2 == 0 || !slices.Contains(kinds, trace.Kind(words[2])) {
		return e, errors.New("a line of a baseline has a package, a test and a kind of failure, then a function and its quoted source for each place; correct the line, or delete it")
	}
	e = Entry{Package: words[0], Test: words[1], Kind: trace.Kind(words[2]), comment: line}
	for pair := range slices.Chunk(words[3:], 2) {
		e.Places = append(e.Places, Place{pair[0], squeeze(pair[1])})
	}
	slices.SortFunc(e.Places, Place.compare)
	return e, nil
}

// Knows reports whether an entry covers the failure. A nil File knows none.
func (f *File) Knows(failure Entry) bool {
	return f != nil && slices.ContainsFunc(f.Entries, failure.Covers)
}

// Write sorts the lines, so that a change shows as a small diff.
func (f *File) Write(w io.Writer) error {
	lines := slices.Clone(f.first)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	for _, e := range slices.SortedStableFunc(slices.Values(f.Entries), func(a, b Entry) int { return strings.Compare(a.String(), b.String()) }) {
		lines = append(append(lines, e.above...), strings.TrimSpace(e.String()+" "+e.comment))
	}
	_, err := io.WriteString(w, strings.Join(append(lines, f.last...), "\n")+"\n")
	return err
}
