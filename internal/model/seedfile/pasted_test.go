package seedfile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

func TestAFileIsFoundInALog(t *testing.T) {
	want := &protocol.Outcome{Rules: choice.CurrentRules}
	want.Test, want.Selection = "TestA/b", protocol.Selection{Run: "A/b/c", Skip: `^TestA$/^b$/^d\.$`, With: "TestOpen TestA/a"}
	log := "--- FAIL: TestA\n" + string(Marshal(want)) + "FAIL\n"
	for name, wrap := range map[string]func(n int, line string) string{
		"bare":    func(_ int, line string) string { return line },
		"stamped": func(n int, line string) string { return fmt.Sprintf("2026-03-04T05:06:07.%dZ     %s", 7*n, line) },
		"short":   func(n int, line string) string { return fmt.Sprintf("\x1b[31m[05:06:%02d]\x1b[0m %s", n, line) },
		"json": func(_ int, line string) string {
			event, _ := json.Marshal(struct{ Action, Test, Output string }{"output", "TestA", "    " + line})
			return string(event) + "\n" + `{"Action":"output","Test":"TestB","Output":"noise\n"}` + "\n"
		},
	} {
		var text strings.Builder
		for n, line := range strings.SplitAfter(log, "\n") {
			text.WriteString(wrap(n, line))
		}
		got, err := Parse([]byte(text.String()))
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}
