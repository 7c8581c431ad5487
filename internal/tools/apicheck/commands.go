package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// simrunFlag matches a line of help such as "  -o, --output file   the file to write".
	simrunFlag = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  `)
	// simFlag matches a flag in a test binary's help, and the variable that its usage names.
	simFlag = regexp.MustCompile(`(?m)^  (-sim\.\S+).*\n(?:.*(\$SIM_\w+))?`)
)

// commandFeatures builds simrun and a test binary, and asks them what they accept.
func commandFeatures(dir string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "apicheck")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	simrun, tests := filepath.Join(scratch, "simrun.exe"), filepath.Join(scratch, "tests.exe")
	if _, err := output(dir, "go", "build", "-o", simrun, "./cmd/simrun"); err != nil {
		return nil, err
	}
	if _, err := output(dir, "go", "test", "-c", "-vet=off", "-o", tests, "./sim"); err != nil {
		return nil, err
	}
	features, err := simrunFeatures(simrun)
	if err != nil {
		return nil, err
	}
	// A binary that only lists its tests builds no twin.
	help, err := exec.Command(tests, "-test.list=none", "-help").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("asking a test binary for its flags: %w\n%s", err, help)
	}
	return append(features, simFlags(string(help))...), nil
}

func simrunFeatures(simrun string) ([]string, error) {
	// Shell completion gives a command on each line, before a tab.
	completions, err := output(".", simrun, "__complete", "")
	if err != nil {
		return nil, err
	}
	commands := [][]string{nil}
	for line := range strings.Lines(string(completions)) {
		if name, _, found := strings.Cut(line, "\t"); found {
			commands = append(commands, []string{name})
		}
	}
	var features []string
	for _, command := range commands {
		help, err := output(".", simrun, slices.Concat(command, []string{"--help"})...)
		if err != nil {
			return nil, err
		}
		features = append(features, simrunFlags(strings.Join(slices.Concat([]string{"simrun"}, command), " "), string(help))...)
	}
	return features, nil
}

func simrunFlags(command, help string) (features []string) {
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range simrunFlag.FindAllStringSubmatch(flags, -1) {
		short, long, value := match[1], match[2], match[3]
		if value != "" {
			value = " VALUE"
		}
		features = append(features, command+": "+long+value)
		if short != "" {
			features = append(features, command+": "+short+" is "+long)
		}
	}
	return features
}

func simFlags(help string) (features []string) {
	for _, match := range simFlag.FindAllStringSubmatch(help, -1) {
		name, variable := match[1], match[2]
		features = append(features, "go test: "+name)
		if variable != "" {
			features = append(features, "go test: "+variable+" is "+name)
		}
	}
	return features
}
