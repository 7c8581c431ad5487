package symptom

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/DataDog/gostackparse"

	"github.com/racelab/racelab/internal/model/trace"
)

var (
	// What CI systems put around a line: colours, and a job's name and a time before it.
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|^[^{]*?\d\d:\d\d:\d\d(?:\.\d+)?Z\]?`)

	framePlace = regexp.MustCompile(`^\S.*\.(?:go|s):\d+( \+0x[0-9a-f]+)?( fp=.*)?$`)
	dumpHeader = regexp.MustCompile(`^(goroutine \d+) (?:gp=\S+ m=\S+ (?:mp=\S+ )?)?(\[.*\]:)$`)
	raceHeader = regexp.MustCompile(`^(?i:previous )?(?i:atomic )?(?i:read|write) at 0x[0-9a-f]+ by .*:$`)
	message    = regexp.MustCompile(`^(\S+\.go):(\d+):( |$)`)
	hang       = regexp.MustCompile(`^(panic: test timed out|fatal error: all goroutines are asleep|SIGQUIT|SIGABRT|panic: deadlock)`)
	crash      = regexp.MustCompile(`^(panic|fatal error): `)
)

// Parse returns what a log shows. A race report comes first, then a crash or a hang, then a test's messages.
func Parse(log string) *Symptom {
	lines := plainLines(log)
	s := &Symptom{Kind: trace.Race}
	if s.addStacks(lines, raceHeader, true); len(s.Aim) > 0 {
		return s
	}
	s.Kind = trace.Deadlock
	for i, line := range lines {
		if crash.MatchString(line) && !hang.MatchString(line) {
			s.Kind, lines = trace.Panic, lines[i:]
			break
		}
	}
	if s.addStacks(lines, dumpHeader, s.Kind == trace.Deadlock); len(s.Aim) > 0 {
		return s
	}
	s.Kind = trace.Assertion
	s.addMessages(lines)
	return s
}

// plainLines returns what the test printed, without go test -json's wrapping, decoration or indentation.
func plainLines(log string) (lines []string) {
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(decoration.ReplaceAllString(line, ""))
		var event struct{ Action, Output string }
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &event) == nil && event.Action != "" {
			line = strings.TrimSpace(event.Output)
		}
		lines = append(lines, line)
	}
	return lines
}

// addStacks adds the first stack that follows a header, or all of them.
func (s *Symptom) addStacks(lines []string, header *regexp.Regexp, all bool) {
	for i, line := range lines {
		if !header.MatchString(line) {
			continue
		}
		innermost := true
		for _, frame := range framesAt(lines[i+1:]) {
			if !isStandard(frame) {
				s.add(frame.File, frame.Line, innermost)
				innermost = false
			}
		}
		if !all {
			return
		}
	}
}

// framesAt parses the stack that lines begin with. The parser wants it as the runtime writes it.
func framesAt(lines []string) []*gostackparse.Frame {
	text := "goroutine 1 [running]:\n"
	for ; len(lines) > 1 && framePlace.MatchString(lines[1]); lines = lines[2:] {
		text += lines[0] + "\n\t" + lines[1] + "\n"
	}
	goroutines, _ := gostackparse.Parse(strings.NewReader(text)) // a log may cut a stack anywhere
	if len(goroutines) == 0 {
		return nil
	}
	return goroutines[0].Stack
}

// isStandard goes by the file, whose folder in a Go installation is src and then the package's path.
func isStandard(frame *gostackparse.Frame) bool {
	dir := frame.File[:strings.LastIndexByte(frame.File, '/')+1]
	first, _, hasFolders := strings.Cut(frame.Func, "/")
	if hasFolders && strings.Contains(first, ".") {
		return false
	}
	name := frame.Func[strings.LastIndexByte(frame.Func, '/')+1:]
	pkg := frame.Func[:len(frame.Func)-len(name)+max(strings.IndexByte(name, '.'), 0)]
	return pkg == "" || strings.HasSuffix(dir, "/src/"+pkg+"/") || strings.Contains("/"+dir, "/runtime/") ||
		strings.HasSuffix(frame.File, "_testmain.go") || dir == pkg+"/" && strings.Contains(" sync testing time context internal/sync ", " "+pkg+" ")
}

// addMessages adds the lines of the failed tests' messages. With -v those come before the verdict, and without it after.
func (s *Symptom) addMessages(lines []string) {
	var pending [][]string
	failed := false
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line, "--- FAIL"):
			failed = true
		case strings.HasPrefix(line, "=== RUN"), strings.HasPrefix(line, "--- PASS"), strings.HasPrefix(line, "--- SKIP"):
			pending, failed = nil, false
		case message.MatchString(line):
			pending = append(pending, message.FindStringSubmatch(line))
		}
		if failed {
			s.addPlaces(pending)
			pending = nil
		}
	}
	if len(s.Aim) == 0 { // someone has pasted the message alone
		s.addPlaces(pending)
	}
}

func (s *Symptom) addPlaces(matches [][]string) {
	for _, match := range matches {
		if line, err := strconv.Atoi(match[2]); err == nil {
			s.add(match[1], line, true)
		}
	}
}
