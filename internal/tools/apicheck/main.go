// Command apicheck fails if racelab has lost or changed anything that a release
// offered: a public package's exported API, a command or flag of simrun, or a
// -sim flag. Additions pass.
//
//	go run ./internal/tools/apicheck internal/tools/apicheck/released.txt
//	go run ./internal/tools/apicheck -store internal/tools/apicheck/released.txt
//
// The file has a line for each feature, so the check needs no git history.
// Store it at a release, and at no other time.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	dir := flag.String("C", ".", "the checkout's root `folder`")
	store := flag.Bool("store", false, "write the checkout's features to the file")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-C FOLDER] [-store] FILE")
		os.Exit(2)
	}
	if err := run(*dir, flag.Arg(0), *store); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(dir, file string, store bool) error {
	declared, err := goFeatures(dir)
	if err != nil {
		return err
	}
	commands, err := commandFeatures(dir)
	if err != nil {
		return err
	}
	current := slices.Compact(slices.Sorted(slices.Values(slices.Concat(declared, commands))))
	if store {
		return os.WriteFile(file, []byte(strings.Join(current, "\n")+"\n"), 0o666)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if err := compare(released, current); err != nil {
		return err
	}
	fmt.Printf("all %d released features are kept, and %d are new\n", len(released), len(current)-len(released))
	return nil
}

func compare(released, current []string) error {
	if len(released) == 0 {
		return errors.New("the file lists no released features")
	}
	lost := slices.DeleteFunc(slices.Clone(released), func(feature string) bool { return slices.Contains(current, feature) })
	if len(lost) > 0 {
		return fmt.Errorf("users rely on these, which are gone or changed; keep them, and add beside them:\n\t%s", strings.Join(lost, "\n\t"))
	}
	return nil
}

// output runs a program in dir, and returns its standard output.
func output(dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
