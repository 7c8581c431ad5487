package seedfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

// Read reads the seed file at path. Its errors name the file.
func Read(path string) (*protocol.Outcome, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	o, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return o, nil
}

func readBytes(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the seed file: %w", err)
	}
	defer func() { _ = f.Close() }()

	switch info, err := f.Stat(); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the seed file: %w", err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name one of the .seed files in it", path)
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1)) // a pipe has no size to check
	if err != nil {
		return nil, fmt.Errorf("cannot read the seed file: %w", err)
	}
	return data, nil
}

// Text returns o's seed file, or "" if it can have none.
func Text(o *protocol.Outcome) string {
	if !o.IsOneRun() {
		return ""
	}
	return string(Marshal(o))
}

// Write saves o at path, making folders as needed. A reader sees the whole of
// the new file, or what was there before.
func Write(path string, o *protocol.Outcome) error {
	if err := replace(path, Marshal(o), 0o644); err != nil {
		return fmt.Errorf("cannot save the seed file %s: %w", path, err)
	}
	return nil
}

func replace(path string, data []byte, mode os.FileMode) error {
	if len(data) > MaxSize {
		return errTooLarge
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".racelab-*.tmp")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	_ = f.Chmod(mode) // some file systems have no modes
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Name returns the file name for o, such as "TestDrain-7f3a9c0e.seed".
func Name(o *protocol.Outcome) string {
	id, err := ParseSeed(o.Seed)
	if err != nil {
		id = choice.HashString(string(Marshal(o)))
	}
	digits := fmt.Sprintf("%x", id)
	name := Prefix(o.Test) + digits[:min(len(digits), 8)]
	if o.Call > 0 {
		name += fmt.Sprintf("-%d", o.Call)
	}
	if o.HasRaceDetector() { // the same seed may have failed otherwise without it
		name += "-race"
	}
	return name + ".seed"
}

// Prefix returns how the names of a test's seed files begin, final hyphen
// included. It is safe in paths, globs and shells. Another test's files may
// begin the same way, so compare the Identity inside.
func Prefix(test string) string {
	name := Stem(test)
	if name != strings.ReplaceAll(test, "/", ".") || strings.Contains(test, ".") {
		name = fmt.Sprintf("%s_%06x", name, choice.HashString(test)>>40)
	}
	return name + "-"
}

// Stem returns how the names of a test's seed files begin, and those of its subtests.
func Stem(test string) string {
	const longest = 100
	name := strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '.'
		case r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z':
			return r
		}
		return '_'
	}, test)
	return name[:min(len(name), longest)]
}
