package symptom

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

const parallelLog = `=== RUN   TestA
=== PAUSE TestA
=== RUN   TestB
=== PAUSE TestB
=== CONT  TestA
    a_test.go:7: lost at 2026-03-04T05:06:07Z
=== CONT  TestB
    b_test.go:9: all is well
--- PASS: TestB (0.00s)
--- FAIL: TestA (0.00s)
=== RUN   TestC
    c_test.go:3: so it is
--- PASS: TestC (0.00s)
FAIL
`

const foreignPanicLog = `panic: close of closed channel

goroutine 7 [running]:
shop.(*Till).Close(...)
	C:/work/src/shop/till.go:12
sync.(*WaitGroup).Go.func1()
	/opt/elsewhere/sync/waitgroup.go:258 +0x4a
`

func TestLogsAsPeopleHaveThem(t *testing.T) {
	for log, want := range map[string]trace.AimedLine{
		parallelLog:     {File: "a_test.go", Line: 7, Innermost: true},
		foreignPanicLog: {File: "till.go", Line: 12, Innermost: true},
	} {
		for _, stamp := range []string{
			"%.0s", "2026-03-04T05:06:%s.1234567Z ", "2026-03-04 07:06:%s+02:00 ", "[05:06:%s] ", "Mar  4 05:06:%s runner go[12]: ",
			"test\tRun tests\t2026-03-04T05:06:%s.1Z ", "[17095287%s.123]", "app-1  | %.0s", "\x1b[36m5:06:%s PM\x1b[0m ",
		} {
			var plain, events strings.Builder
			for n, line := range strings.SplitAfter(log, "\n") {
				prefix := fmt.Sprintf(stamp, fmt.Sprintf("%02d", n))
				plain.WriteString(prefix + line)
				for _, part := range []string{line[:len(line)/2], line[len(line)/2:]} {
					event, _ := json.Marshal(struct{ Action, Output string }{"output", part})
					events.WriteString(prefix + string(event) + "\r\n")
				}
			}
			require.Equal(t, trace.Aim{want}, Parse(plain.String()).Aim, plain.String())
			require.Equal(t, trace.Aim{want}, Parse(events.String()).Aim, events.String())
		}
	}
}
