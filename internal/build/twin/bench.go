package twin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// testArgs are a test binary's arguments, before package flag has seen them.
type testArgs []string

// split returns the arguments without -test.name, which takes a value, and the last value given.
func (args testArgs) split(name string) (rest testArgs, value string) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return append(rest, args[i:]...), value
		}
		flag, given, hasValue := strings.Cut(args[i], "=")
		switch {
		case flag != "-test."+name && flag != "--test."+name:
			rest = append(rest, args[i])
		case hasValue:
			value = given
		case i+1 < len(args):
			i++
			value = args[i]
		}
	}
	return rest, value
}

func (args testArgs) value(name string) string {
	_, value := args.split(name)
	return value
}

func (args testArgs) without(names ...string) testArgs {
	for _, name := range names {
		args, _ = args.split(name)
	}
	return args
}

var errBenchmarking = errors.New("benchmarks run on the stock runtime, so that they measure the code as it ships; " +
	"set RACELAB_BENCH=1 to benchmark simulations")

// runTestsApart runs the tests in the twin, and leaves this process to run
// only the benchmarks. As in any test binary, a failed test ends the run.
func runTestsApart(args testArgs) error {
	if args.value("run") == "^$" {
		return errBenchmarking
	}
	path, err := locateTwin(context.Background())
	if err != nil {
		return err
	}
	cmd := exec.Command(path, args.without("bench", "fuzz", "testlogfile", "coverprofile",
		"cpuprofile", "memprofile", "blockprofile", "mutexprofile", "trace")...)
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, input, input
	err = cmd.Start()
	_ = input.Close()
	if err == nil {
		relayTests(os.Stdout, output)
	}
	_ = output.Close()
	if err != nil {
		return cannotStart(path, err)
	}
	if cmd.Wait() != nil {
		os.Exit(max(cmd.ProcessState.ExitCode(), 1))
	}
	os.Args = slices.Concat(os.Args[:1], []string{"-test.run=^$"}, args.without("run"))
	return errBenchmarking
}

// relayTests copies the tests' output but for the closing lines, which come after the benchmarks.
func relayTests(to io.Writer, from io.Reader) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		text := strings.Trim(line, "\x16\r\n") // go test -json marks its lines
		if text != "PASS" && text != "testing: warning: no tests to run" && !strings.HasPrefix(text, "coverage: ") {
			_, _ = io.WriteString(to, line)
		}
		if err != nil {
			return
		}
	}
}
