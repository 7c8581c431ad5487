package protocol

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFilterSelectsAsGoTestDoes(t *testing.T) {
	for _, c := range []struct {
		run, skip, test string
		want            bool
	}{
		{"", "", "TestA/b", true},
		{"A/b", "", "TestA", true},
		{"A/b", "", "TestA/c", false},
		{"A/b", "", "TestA/b/c", true},
		{"A/b|B", "", "TestB/c", true},
		{"A/(b|c)", "", "TestC", false},
		{"A/[/|]x", "", "TestA/|x", true},
		{`A/\(`, "", "TestA/(", true},
		{"/two words", "", "TestA/two_words", true},
		{"", "A/b", "TestA", true},
		{"", "A/b", "TestA/b/c", false},
		{"A", "B|A/c", "TestA/c", false},
	} {
		f, err := NewFilter(c.run, c.skip)
		require.NoError(t, err)
		require.Equal(t, c.want, f.Selects(c.test), "%+v", c)
	}
	_, err := NewFilter("A/(b", "")
	require.Error(t, err)
}

func TestOnlyTestUndoesRunPattern(t *testing.T) {
	for _, test := range []string{"TestA", `TestA/^a|b$/[x]\n`, "TestA//b/"} {
		require.Equal(t, test, OnlyTest(RunPattern(test)))
	}
	for _, pattern := range []string{"", "TestA", "^TestA$/b", "^Test.$", RunPattern("TestA", "TestB")} {
		require.Empty(t, OnlyTest(pattern), pattern)
	}
}
