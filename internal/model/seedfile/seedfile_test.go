package seedfile

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// The fixtures are never regenerated: files like them are in users' repositories.
const (
	firstFixture = "testdata/version1.seed"
	fixture      = "testdata/version2.seed"
)

// whole is what each fixture holds: every line and every kind of choice.
func whole() *protocol.Outcome {
	at := func(kind choice.Kind, asker choice.Key, point, nth uint32) choice.Position {
		return choice.Position{Kind: kind, Asker: asker, Point: point, Nth: nth}
	}
	return &protocol.Outcome{
		Identity: protocol.Identity{
			Package: "example.com/shop/queue", Test: "TestDrain/two_acks", Call: 1, GoVersion: "go1.26.8",
			BuildMode: "race", Tags: "integration,netgo", Adopted: true, Leaks: true,
			Stalls: 1500 * time.Microsecond, RapidSteps: 30, Short: true,
		},
		Failure: &trace.Failure{Kind: trace.Assertion, Message: `want "0" in flight, got 1`, Cause: "assertion drain_test.go:21"},
		Hash:    "0c1d2e3f4a5b6c7d",
		Seed:    "7f3a9c0e12b45d68",
		Prelude: protocol.Prelude{WarmUps: 1, Seeds: []uint64{1, 2, 3, 4, 5, 6, 1<<64 - 1}},
		Rules:   firstRules,
		Script: choice.Script{
			Noise: 0x9e3779b97f4a7c15, Points: choice.AccessPoints, Words: []uint64{0, 0x1fffffffffffff, 2},
			Choices: []choice.Choice{
				{Position: at(choice.Preempt, 0x5e1f09c2ab34, 7, 0), Answer: 0xa1b2c3d4e5f6, Step: 11, Who: "main", Site: "submitted.go:41", Label: "ack#1"},
				{Position: at(choice.Pick, 0xa1b2c3d4e5f6, 3, 0), Answer: 0x5e1f09c2ab34, Step: 14, Who: "ack#1", Label: "main"},
				{Position: at(choice.Select, 0x5e1f09c2ab34, 9, 0), Answer: 1, Step: 16, Who: "main", Site: "submitted.go:47"},
				{Position: at(choice.Tie, 0, 0, 2), Answer: 1, Step: 17},
				{Position: at(choice.Stall, 0x5e1f09c2ab34, 10, 0), Answer: 2, Step: 18, Who: "main", Site: "my file.go:5"},
				{Position: at(choice.Fault, 0x5e1f09c2ab34, 10, 0), Answer: 1, Step: 18, Who: "main", Label: "disk full"},
				{Position: at(choice.Chance, 0x5e1f09c2ab34, 10, 1), Answer: 12, Step: 18, Who: "main", Label: "loss"},
				{Position: at(choice.Value, 0x5e1f09c2ab34, 11, 0), Answer: 899, Step: 19, Who: "main", Label: "latency"},
			},
		},
	}
}

func fixtureText(t testing.TB) string {
	data, err := os.ReadFile(fixture)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n") // git may have converted it
}

func TestVersion1OpensWhole(t *testing.T) {
	o, err := Read(firstFixture)
	require.NoError(t, err)
	require.Equal(t, whole(), o)
}

func TestVersion2OpensWhole(t *testing.T) {
	o, err := Read(fixture)
	require.NoError(t, err)
	require.Equal(t, whole(), o)
	require.Equal(t, fixtureText(t), string(Marshal(o)))
}

func TestNewRunsRecordTheCurrentRules(t *testing.T) {
	o := whole()
	o.Rules = 0
	got, err := Parse(Marshal(o))
	require.NoError(t, err)
	require.Equal(t, choice.CurrentRules, got.Rules)
}

func TestEveryClassOfPointIsKeptOrRefused(t *testing.T) {
	o := whole()
	var all choice.Points
	for class := choice.Points(1); class != 0; class <<= 1 {
		o.Script.Points = all | class
		got, err := Parse(Marshal(o))
		if choice.PointNames[class] == "" {
			require.ErrorContains(t, err, "no scheduling points of class")
			continue
		}
		require.NoError(t, err)
		all |= class
		require.Equal(t, all, got.Script.Points)
	}
}

func TestColourCodesAreIgnored(t *testing.T) {
	o, err := Parse([]byte("\x1b[0;31m" + strings.ReplaceAll(fixtureText(t), "\n", "\x1b[0m\n\x1b[31m")))
	require.NoError(t, err)
	require.Equal(t, whole(), o)
}

func TestFormat1HasNoCauseForARace(t *testing.T) {
	o, err := Parse([]byte("racelab seed 1\ntest TestA\nfailure race\ncause race\nnoise 1\nend\n"))
	require.NoError(t, err)
	require.True(t, o.IsOlder())
	require.Equal(t, &trace.Failure{Kind: trace.Race}, o.Failure)
}

func TestRewriteKeepsCommentsModeAndLink(t *testing.T) {
	const old = `# On top.
racelab seed 1
` + greeting + `
test TestA # Beside the test.
noise 1
# Above a choice.
preempt who=main at=a.go:1 to=b ask=1.1.0 answer=2
fault who=main name="# no comment" ask=1.2.0 answer=1 # Beside one that goes.
end
# At the end.
`
	path, link := filepath.Join(t.TempDir(), "a.seed"), filepath.Join(t.TempDir(), "link.seed")
	require.NoError(t, os.WriteFile(path, []byte(inUTF16(old, binary.LittleEndian)), 0o600))
	if os.Symlink(path, link) != nil { // Windows may forbid it
		link = path
	}
	before, err := os.Stat(path)
	require.NoError(t, err)
	o, err := Read(link)
	require.NoError(t, err)
	o.Rules, o.Script.Choices = 0, o.Script.Choices[:1]
	o.Script.Choices[0].Point, o.Script.Choices[0].Visit = 5, 3
	require.NoError(t, Rewrite(link, o))

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Regexp(t, `(?s)^# On top.\nracelab seed 2\n[^\n]*\n\ntest TestA # Beside the test.\n.*`+
		`# Above a choice.\npreempt who=main at=a.go:1 visit=3 .*end\n.*"fault who=main":\n# Beside one that goes.\n# At the end.\n$`, string(text))
	again, err := Parse(text)
	require.NoError(t, err)
	require.Equal(t, o.Script, again.Script)
	after, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, before.Mode(), after.Mode())
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEditedFilesReadLikeCleanOnes(t *testing.T) {
	clean := fixtureText(t)
	lineEnds := func(s string) string { return strings.ReplaceAll(clean, "\n", s) }
	for name, text := range map[string]string{
		"CRLF":             lineEnds("\r\n"),
		"CR":               lineEnds("\r"),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         inUTF16(lineEnds("\r\n"), binary.LittleEndian),
		"UTF-16BE":         inUTF16(lineEnds("\r\n"), binary.BigEndian),
		"blank lines":      "\n\n" + lineEnds("\n\n"),
		"trailing spaces":  lineEnds(" \t\n"),
		"pasted from logs": "        " + lineEnds("\n        "),
		"comments":         "# from CI\n" + lineEnds(" # a \"note\n# another\n"),
		"no final newline": strings.TrimSpace(clean),
	} {
		o, err := Parse([]byte(text))
		require.NoError(t, err, name)
		require.Equal(t, whole(), o, name)
	}
}

func TestTheLinesThatNoFixtureHasRoundTrip(t *testing.T) {
	o := whole()
	o.FreshGlobals, o.LifelikeClock, o.MaxSteps = true, true, 40_000_000
	got, err := Parse(Marshal(o))
	require.NoError(t, err)
	require.Equal(t, o, got)
}

func TestEveryTruncationIsRefused(t *testing.T) {
	text := strings.TrimSpace(fixtureText(t))
	for n := 1; n < len(text); n++ {
		_, err := Parse([]byte(text[:n]))
		require.ErrorIs(t, err, errTruncated, "after %q", text[max(n-20, 0):n])
	}
}

func TestRefusals(t *testing.T) {
	clean := fixtureText(t)
	edit := func(from, to string) string {
		require.Contains(t, clean, from)
		return strings.Replace(clean, from, to, 1)
	}
	for _, c := range []struct{ text, want string }{
		{" \n", "is empty"},
		{"go test fuzz v1\n[]byte(\"x\")\n", "not a seed file"},
		{"\x7fELF\x02\x01\x00", "not a seed file"},
		{"\xff\x00r\x00a\x00", "save it as UTF-8"},
		{"racelab seed 3\nanything at all", "has version 3, and this racelab reads up to version 2; upgrade"},
		{edit("rules 1", "rules 256"), "made under rules 256, and this racelab knows up to rules"},
		{edit("rules 1", "rules 0"), `"0" is not a number from 1`},
		{edit("rules 1\n", ""), `no "rules" line`},
		{edit("points accesses", "points accesses sunspots"), `no scheduling points of class "sunspots"; upgrade`},
		{edit("points accesses", "points"), "names no class"},
		{edit("points accesses", "accesses"), "no line that this racelab knows"},
		{edit("end\n", "eclipse ask=0.0.2 answer=1\nend\n"), "if a newer one wrote the file, upgrade"},
		{edit("seed 2", "seed 1"), `"rules": no line of a version 1 seed file`},
		{edit("seed 2", "seed one"), `version is "one"`},
		{clean + clean, `text follows "end"`},
		{edit("short\n", "<<<<<<< HEAD\n"), `line 14 of the seed file: "<<<<<<<": no line`},
		{edit("short\n", "short\nshort\n"), `"short" appears twice`},
		{edit("short\n", "short false\n"), "takes no value"},
		{edit("two_acks", "two acks"), "takes one value"},
		{edit("test TestDrain/two_acks\n", ""), `no "test" line`},
		{edit("noise 9e3779b97f4a7c15\n", ""), `no "noise" line`},
		{edit("failure assertion\n", ""), `no "failure" line`},
		{edit("warm-ups 1", "warm-ups 999999999"), "not a number from 0 to 1000"},
		{edit("stalls 1.5ms", "stalls -1s"), "not a duration"},
		{edit("draws 0", "draws 0x0"), "not 1 to 16 hex digits"},
		{edit(`"disk full"`, `"disk full`), "no closing quote"},
		{edit("ask=0.0.2", "ask=0.0"), "not a position"},
		{edit(" answer=899", ""), "needs ask= and answer="},
		{edit("answer=899", "answer=-1"), "not a whole number"},
		{edit("end\n", "tie ask=0.0.2 answer=1\nend\n"), "answers the same question"},
	} {
		_, err := Parse([]byte(c.text))
		require.ErrorContains(t, err, c.want)
	}
}

func TestReadRefusesWhatIsNotASmallFile(t *testing.T) {
	dir := t.TempDir()
	_, err := Read(dir)
	require.ErrorContains(t, err, "is a folder")

	path := filepath.Join(dir, "huge.seed")
	_, err = Read(path)
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, os.WriteFile(path, Marshal(whole()), 0o600))
	require.NoError(t, os.Truncate(path, MaxSize+1))
	_, err = Read(path)
	require.ErrorIs(t, err, errTooLarge)
	require.ErrorContains(t, err, path)
}

var oddText = []string{
	"a b", "#1", `"`, `a\n`, "tab\there", "<script>$(rm x)`y`", "日本語/é", "\xff\x00", "a=b", "end", "\ufeff\u00a0\u2028", "../..", "a\r\nend\n",
}

func TestOddTextRoundTrips(t *testing.T) {
	for _, text := range oddText {
		o := whole()
		o.Test, o.Package, o.Failure.Cause = text, text, text
		o.Failure.Message = "(" + strings.ReplaceAll(text, "\n", "") + ")"
		c := &o.Script.Choices[0]
		c.Who, c.Site, c.Label = text, text, text
		got, err := Parse(Marshal(o))
		require.NoError(t, err)
		require.Equal(t, o, got)
	}
}

func TestOnlyTheHeadlineIsKept(t *testing.T) {
	o := whole()
	o.Failure.Message = "\n\tfirst line \r\nsecond"
	got, err := Parse(Marshal(o))
	require.NoError(t, err)
	require.Equal(t, "first line", got.Failure.Message)

	o.Failure.Message = strings.Repeat("é", 10_000)
	require.Less(t, len(Marshal(o)), 3000)
}

func TestLongPrelude(t *testing.T) {
	o := whole()
	for i := range uint64(5000) {
		o.Prelude.Seeds = append(o.Prelude.Seeds, choice.Mix(i))
	}
	data := Marshal(o)
	require.Less(t, len(data), 100_000)
	got, err := Parse(data)
	require.NoError(t, err)
	require.Equal(t, o, got)
}

func TestWrite(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "testdata", "seeds")
	path := filepath.Join(dir, "a.seed")
	o := whole()
	require.NoError(t, Write(path, o))
	o.Hash = "ff"
	require.NoError(t, Write(path, o))
	got, err := Read(path)
	require.NoError(t, err)
	require.Equal(t, o, got)

	require.ErrorContains(t, Write(filepath.Join(path, "b.seed"), o), "cannot save the seed file")
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "taken", "inside"), 0o700))
	require.Error(t, Write(filepath.Join(dir, "taken"), o))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 2, "a temporary file was left behind")
}

func TestNames(t *testing.T) {
	o := whole()
	require.Equal(t, "TestDrain.two_acks-7f3a9c0e-1-race.seed", Name(o))
	o.Test, o.Call, o.BuildMode = "TestDrain", 0, ""
	require.Equal(t, "TestDrain-7f3a9c0e.seed", Name(o))

	o.Seed = ""
	first := Name(o)
	o.Script.Choices = o.Script.Choices[1:]
	require.NotEqual(t, first, Name(o), "runs without a seed are named by content")

	names := map[string]bool{}
	long := strings.Repeat("x", 300)
	for _, text := range append([]string{long + "1", long + "2", "a_b", "a*b"}, oddText...) {
		o.Test = "Test/" + text
		require.Regexp(t, `^[\w.-]{1,130}$`, Name(o))
		require.True(t, strings.HasPrefix(Name(o), Prefix(o.Test)))
		require.False(t, names[Prefix(o.Test)], "%q shares a prefix", text)
		names[Prefix(o.Test)] = true
	}
}

func TestParseSeed(t *testing.T) {
	for text, want := range map[string]uint64{"0": 0, "aB": 0xab, "ffffffffffffffff": 1<<64 - 1, " 1f\n": 0x1f} {
		got, err := ParseSeed(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "0x1f", "-1", "+1", "1_0", "xyz", "00000000000000001"} {
		_, err := ParseSeed(text)
		require.ErrorContains(t, err, "1 to 16 hex digits", "%q", text)
	}
}

// FuzzParse checks that whatever parses can be written and read back the same.
func FuzzParse(f *testing.F) {
	f.Add([]byte(fixtureText(f)))
	f.Add([]byte("racelab seed 1\ntest \"a\"\nnoise 0\npick ask=1.2.3 answer=f\nend"))
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := Parse(data)
		if err != nil {
			require.Less(t, len(err.Error()), 600)
			return
		}
		text := Marshal(o)
		again, err := Parse(text)
		require.NoError(t, err)
		require.Equal(t, o.Identity, again.Identity)
		require.Equal(t, o.Script, again.Script)
		require.Equal(t, o.Prelude, again.Prelude)
		require.True(t, bytes.Equal(text, Marshal(again)))
	})
}
