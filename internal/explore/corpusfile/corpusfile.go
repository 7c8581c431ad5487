// Package corpusfile keeps a simulation's corpus on disk. Each search writes a file
// of its own and reads them all, so shards are merged by copying their folders together.
package corpusfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/search/corpus"
)

const (
	format = 1
	suffix = ".corpus"

	// mostEntries bounds what the next search has to run again before it can begin.
	mostEntries = 500

	maxSize = 256 << 20
)

// Owner is the simulation that a file belongs to.
type Owner struct {
	Test string
	Call int
	Race bool // a build with the detector has other points
}

type file struct {
	Format  int
	For     Owner
	Rules   choice.Rules
	Entries []entry
}

type entry struct {
	Plan corpus.Plan
	Hash uint64
}

// Folder is one simulation's part of a folder.
type Folder struct {
	Dir    string
	Prefix string // of its files' names, which other simulations' may share
	For    Owner

	read []string // the files that Read took entries from
}

// Read returns the entries of all the files. It sets aside those that it cannot use, and says so.
func (f *Folder) Read() (entries []corpus.Entry, problems []error) {
	listing, _ := os.ReadDir(f.Dir) // Replace will report what is wrong with it
	for _, item := range listing {
		if !strings.HasPrefix(item.Name(), f.Prefix) || !strings.HasSuffix(item.Name(), suffix) {
			continue
		}
		path := filepath.Join(f.Dir, item.Name())
		switch stored, err := readFile(path); {
		case errors.Is(err, os.ErrNotExist): // another shard has merged it
		case err != nil:
			problems = append(problems, setAside(path, "it is damaged: "+err.Error()))
		case stored.For != f.For:
		case stored.Format != format || stored.Rules != choice.CurrentRules:
			problems = append(problems, setAside(path, "another release of racelab wrote it"))
		default:
			f.read = append(f.read, path)
			for _, e := range stored.Entries {
				entries = append(entries, corpus.Entry{Plan: e.Plan, Hash: e.Hash})
			}
		}
	}
	return entries, problems
}

func readFile(path string) (stored file, _ error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return stored, fmt.Errorf("it is over %d MiB", maxSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return stored, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &stored); err != nil {
		return stored, err
	}
	if stored.Format == 0 || stored.Format == format && slices.ContainsFunc(stored.Entries, func(e entry) bool { return !e.Plan.Valid() }) {
		return stored, errors.New("it does not describe runs")
	}
	return stored, nil
}

// SetAside does so with the files that were read, and says so.
func (f *Folder) SetAside(why string) (problems []error) {
	for _, path := range f.read {
		problems = append(problems, setAside(path, why))
	}
	f.read = nil
	return problems
}

func setAside(path, why string) error {
	if err := os.Rename(path, path+".old"); err != nil {
		return fmt.Errorf("the corpus file %s is not used, since %s; it could not be set aside: %w", path, why, err)
	}
	return fmt.Errorf("a corpus file was set aside as %s.old, since %s", path, why)
}

// Replace writes the first entries in place of the files that were read. name tells this search's from others'.
func (f *Folder) Replace(name string, entries []corpus.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	stored := file{Format: format, For: f.For, Rules: choice.CurrentRules}
	for _, e := range entries[:min(len(entries), mostEntries)] {
		stored.Entries = append(stored.Entries, entry{e.Plan, e.Hash})
	}
	data, _ := json.Marshal(stored) // it is plain data
	path := filepath.Join(f.Dir, fmt.Sprintf("%s%s-%08x%s", f.Prefix, name, uint32(choice.HashString(string(data))), suffix))
	err := errors.Join(os.MkdirAll(f.Dir, 0o777), os.WriteFile(path+".tmp", data, 0o666))
	if err == nil {
		err = os.Rename(path+".tmp", path)
	}
	if err != nil {
		return fmt.Errorf("the corpus could not be kept: %w", err)
	}
	for _, old := range f.read {
		if old != path {
			_ = os.Remove(old) // if it stays, it is only read again
		}
	}
	return nil
}
