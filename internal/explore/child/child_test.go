package child

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

func TestChildFlagsGoBetweenFlagsAndOperands(t *testing.T) {
	added := slices.Concat([]string{"-test.run=^TestA$"}, childFlags)
	require.Equal(t, slices.Concat([]string{"-x"}, added), arguments([]string{"-x"}, nil, "TestA"))
	require.Equal(t, slices.Concat([]string{"-x"}, added, []string{"a"}), arguments([]string{"-x", "a"}, []string{"a"}, "TestA"))
	require.Equal(t, slices.Concat(added, []string{"--", "-a"}), arguments([]string{"--", "-a"}, []string{"-a"}, "TestA"))
}

func TestOnlyMarkedLinesAreReplies(t *testing.T) {
	reply, ok := parseReply([]byte(replyMarker + `{"Ready":true}` + "\n"))
	require.True(t, ok)
	require.True(t, reply.Ready)
	for _, line := range []string{`{"Ready":true}`, replyMarker + `{"Rea`, ""} {
		_, ok := parseReply([]byte(line))
		require.False(t, ok, line)
	}
}

func TestChildRecallsItsOwnTestAndItsParents(t *testing.T) {
	parent := protocol.Identity{Test: t.Name(), Call: NextCall(t)}
	Remember(parent, protocol.Report{Steps: 7, Outcome: &protocol.Outcome{Trace: &trace.Trace{}}})
	require.Empty(t, resultsBefore(protocol.Identity{Test: t.Name() + "Too"}))

	job := Job{Earlier: resultsBefore(protocol.Identity{Test: t.Name() + "/sub"})}
	r, ok := job.Recall(parent)
	require.True(t, ok)
	require.Equal(t, 7, r.Steps)
	require.Nil(t, r.Outcome.Trace)
	_, ok = job.Recall(protocol.Identity{Test: t.Name(), Call: NextCall(t)})
	require.False(t, ok)
}
