package symptom

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/DataDog/gostackparse"

	"github.com/racelab/racelab/internal/model/logtext"
	"github.com/racelab/racelab/internal/model/trace"
)

var (
	// Lines that begin so in any log show what a CI system has put before them.
	landmark     = regexp.MustCompile(`--- (FAIL|PASS|SKIP): |=== RUN |WARNING: DATA RACE|goroutine \d+ (gp=.*)?\[.*\]:`)
	weakLandmark = regexp.MustCompile(`[\w./-]+\.go:\d+: `)

	tracking   = regexp.MustCompile(`^(?:=== (?:RUN|CONT|NAME|PAUSE)|--- (PASS|FAIL|SKIP):) *(\S*)`)
	framePlace = regexp.MustCompile(`^\S.*\.(?:go|s):\d+( \+0x[0-9a-f]+)?( fp=.*)?$`)
	dumpHeader = regexp.MustCompile(`^(goroutine \d+) (?:gp=\S+ m=\S+ (?:mp=\S+ )?)?(\[.*\]:)$`)
	raceHeader = regexp.MustCompile(`^(?i:previous )?(?i:atomic )?(?i:read|write) at 0x[0-9a-f]+ by .*:$`)
	message    = regexp.MustCompile(`^(\S+\.go):(\d+):( |$)`)
	hang       = regexp.MustCompile(`^(panic: test timed out|fatal error: all goroutines are asleep|SIGQUIT|SIGABRT|panic: deadlock)`)
	crash      = regexp.MustCompile(`^(panic|fatal error): `)
)

// Parse returns what a log shows. A race report comes first, then a crash or a hang, then a test's messages.
func Parse(log string) *Symptom {
	printed := logtext.Lines(logtext.Decode([]byte(log)), landmark, weakLandmark)
	lines := make([]string, len(printed))
	for i, line := range printed {
		lines[i] = line.Text
	}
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
	s.addMessages(printed)
	return s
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

// standardRoots are the standard library's top folders. A module's path need not have a dot, so nothing else tells them apart.
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go
	hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime slices sort strconv strings structs
	sync syscall testing text time unicode unique unsafe uuid vendor weak`)

// isStandard goes by the function's package, since a file's path is another machine's.
func isStandard(frame *gostackparse.Frame) bool {
	name := frame.Func[strings.LastIndexByte(frame.Func, '/')+1:]
	pkg := frame.Func[:len(frame.Func)-len(name)+max(strings.IndexByte(name, '.'), 0)]
	root, _, _ := strings.Cut(pkg, "/")
	return pkg == "" || slices.Contains(standardRoots, root) || strings.HasSuffix(frame.File, "_testmain.go")
}

// addMessages adds the lines of the failed tests' messages. A message is of the test that
// was last named: by its verdict in a plain log, and by its start or its turn under -v.
func (s *Symptom) addMessages(lines []logtext.Line) {
	messages := map[string][][]string{} // by test, since its last start
	var failed [][]string
	test, hasFailed, hasVerdicts := "", false, false
	for _, line := range lines {
		if match := tracking.FindStringSubmatch(line.Text); match != nil {
			test, hasFailed, hasVerdicts = match[2], match[1] == "FAIL", hasVerdicts || match[1] != ""
			if hasFailed {
				failed = append(failed, messages[test]...)
			}
			if match[1] != "" {
				delete(messages, test)
			}
		} else if match := message.FindStringSubmatch(line.Text); match != nil && hasFailed && cmp.Or(line.Test, test) == test {
			failed = append(failed, match)
		} else if match != nil {
			messages[cmp.Or(line.Test, test)] = append(messages[cmp.Or(line.Test, test)], match)
		}
	}
	s.addPlaces(failed)
	if len(s.Aim) == 0 && (!hasVerdicts || hasFailed) { // someone has pasted the messages alone
		for _, test := range slices.Sorted(maps.Keys(messages)) {
			s.addPlaces(messages[test])
		}
	}
}

func (s *Symptom) addPlaces(matches [][]string) {
	for _, match := range matches {
		if line, err := strconv.Atoi(match[2]); err == nil {
			s.add(match[1], line, true)
		}
	}
}
