package seedfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

const upgrade = "upgrade racelab and simrun"

var (
	errEmpty     = errors.New("the seed file is empty; copy it again, or rerun the test to write a new one")
	errForeign   = fmt.Errorf("not a seed file: it does not begin with %q; tests write theirs under testdata/seeds", magic)
	errNotText   = errors.New("not a seed file, or not in an encoding that this program reads; save it as UTF-8")
	errTruncated = errors.New(`the seed file is truncated: its last line is not "end"; copy it again, or rerun the test to write a new one`)
	errTooLarge  = fmt.Errorf("too large for a seed file: the limit is %d MiB; shrink the run, or replay it by its seed", MaxSize>>20)
)

// Parse reads the text of a seed file.
func Parse(data []byte) (*protocol.Outcome, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	text := decode(data)
	p := parser{seen: map[string]bool{}, asked: map[choice.Position]bool{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if p.version == 0 {
			if err := p.header(line); err != nil {
				return nil, err
			}
		} else if err := p.line(line); err != nil {
			if !p.seen["end"] && !hasEnd(text) {
				return nil, errTruncated // the likely cause of a broken line
			}
			return nil, fmt.Errorf("line %d of the seed file: %w", number, err)
		}
	}
	return p.finish()
}

func (p *parser) header(line string) error {
	words := strings.Fields(line[:min(len(line), 100)])
	if !utf8.ValidString(line) {
		return errNotText
	}
	if strings.HasPrefix(magic, line) {
		return errTruncated
	}
	if len(words) < 3 || words[0]+" "+words[1] != magic {
		return errForeign
	}
	version, err := strconv.ParseUint(words[2], 10, 32)
	switch {
	case err != nil || version == 0:
		return fmt.Errorf("the seed file's version is %s, but should be a number from 1 to %d", excerpt(words[2]), Version)
	case version > Version:
		return fmt.Errorf("the seed file has version %d, and this racelab reads up to version %d; %s", version, Version, upgrade)
	}
	p.version = int(version)
	return nil
}

func hasEnd(text string) bool {
	for line := range strings.Lines(text) {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) == "end" {
			return true
		}
	}
	return false
}

type parser struct {
	outcome protocol.Outcome
	failure trace.Failure
	version int             // 0 until the header has been read
	seen    map[string]bool // keys that may appear only once
	asked   map[choice.Position]bool
}

func (p *parser) finish() (*protocol.Outcome, error) {
	p.upgrade()
	switch {
	case p.version == 0:
		return nil, errEmpty
	case !p.seen["end"]:
		return nil, errTruncated
	case p.outcome.Test == "":
		return nil, errors.New(`the seed file has no "test" line`)
	case !p.seen["noise"]:
		return nil, errors.New(`the seed file has no "noise" line`)
	case p.outcome.Rules == 0:
		return nil, errors.New(`the seed file has no "rules" line`)
	case p.failure.Kind != "":
		p.outcome.Failure = &p.failure
	case p.seen["message"] || p.seen["cause"]:
		return nil, errors.New(`the seed file describes a failure, but has no "failure" line`)
	}
	return &p.outcome, nil
}

func (p *parser) line(line string) error {
	if p.seen["end"] {
		return errors.New(`text follows "end"; a file holds one run`)
	}
	words, _, err := split(line)
	if err != nil {
		return err
	}
	key, values := words[0], words[1:]
	for kind := range choice.NumKinds {
		if key == kind.String() {
			return p.choice(kind, values)
		}
	}
	switch key {
	case "draws":
		return appendHex(&p.outcome.Script.Words, values)
	case "prelude":
		return appendHex(&p.outcome.Prelude.Seeds, values)
	}
	if p.seen[key] {
		return fmt.Errorf("%s appears twice", excerpt(key))
	}
	if err := p.setting(key, values); err != nil {
		return fmt.Errorf("%s: %w", excerpt(key), err)
	}
	p.seen[key] = true
	return nil
}

func (p *parser) setting(key string, values []string) error {
	o := &p.outcome
	switch {
	case p.version == 1 && key == "accesses" && len(values) == 0:
		return addPoints(&o.Script.Points, []string{key})
	case p.version > 1 && key == "points":
		return addPoints(&o.Script.Points, values)
	case p.version > 1 && key == "rules":
		return setRules(&o.Rules, values)
	}
	flags := map[string]*bool{
		"adopted": &o.Adopted, "leaks": &o.Leaks, "short": &o.Short, "end": new(bool),
		"fresh-globals": &o.FreshGlobals, "lifelike-clock": &o.LifelikeClock,
	}
	if flag, ok := flags[key]; ok {
		if len(values) > 0 {
			return errors.New("takes no value")
		}
		*flag = true
		return nil
	}

	text := func(into *string) func(string) error {
		return func(v string) error { *into = v; return nil }
	}
	count := func(into *int, limit int) func(string) error {
		return func(v string) (err error) { *into, err = parseCount(v, limit); return err }
	}
	set, ok := map[string]func(string) error{
		"package": text(&o.Package), "test": text(&o.Test), "go": text(&o.GoVersion),
		"build": text(&o.BuildMode), "tags": text(&o.Tags), "instrument": text(&o.Instrument), "hash": text(&o.Hash),
		"run": text(&o.Selection.Run), "skip": text(&o.Skip), "with": text(&o.With),
		"start-up": func(v string) error { o.StartUp = v; return checkStartUp(v) },
		"failure":  text((*string)(&p.failure.Kind)), "message": text(&p.failure.Message), "cause": text(&p.failure.Cause),
		"call":          count(&o.Call, math.MaxInt32),
		"rapid-steps":   count(&o.RapidSteps, math.MaxInt32),
		"max-steps":     count(&o.MaxSteps, math.MaxInt32),
		"certain-after": count(&o.CertainAfter, math.MaxInt32),
		"warm-ups":      count(&o.Prelude.WarmUps, maxWarmUps),
		"seed":          func(v string) (err error) { o.Seed = v; _, err = parseHex(v); return err },
		"noise":         func(v string) (err error) { o.Script.Noise, err = parseHex(v); return err },
		"stalls": func(v string) (err error) {
			if o.Stalls, err = time.ParseDuration(v); err != nil || o.Stalls < 0 {
				return fmt.Errorf("%s is not a duration such as 1.5s", excerpt(v))
			}
			return nil
		},
	}[key]
	switch {
	case !ok && p.version == 1:
		return errors.New("no line of a version 1 seed file begins with this")
	case !ok:
		return errors.New("no line that this racelab knows begins with this; if a newer one wrote the file, " + upgrade)
	case len(values) != 1:
		return errors.New("takes one value; put text with spaces in double quotes")
	}
	return set(values[0])
}

func (p *parser) choice(kind choice.Kind, attributes []string) error {
	c := choice.Choice{Position: choice.Position{Kind: kind}}
	given := map[string]bool{}
	for _, attribute := range attributes {
		key, value, _ := strings.Cut(attribute, "=")
		if given[key] {
			return fmt.Errorf("%s appears twice", excerpt(key))
		}
		given[key] = true
		if err := setAttribute(&c, key, value); err != nil {
			return fmt.Errorf("%s: %w", excerpt(key), err)
		}
	}
	if !given["ask"] || !given["answer"] {
		return fmt.Errorf("a %s line needs ask= and answer=", kind)
	}
	if p.asked[c.Position] {
		return fmt.Errorf("an earlier %s line answers the same question", kind)
	}
	p.asked[c.Position] = true
	p.outcome.Script.Choices = append(p.outcome.Script.Choices, c)
	return nil
}

func setAttribute(c *choice.Choice, key, value string) (err error) {
	switch key {
	case "who":
		c.Who = value
	case "at":
		c.Site = value
	case "to", "name":
		c.Label = value
	case "visit":
		c.Visit, err = parseCount(value, math.MaxInt32)
	case "step":
		c.Step, err = parseCount(value, math.MaxInt)
	case "ask":
		asker, rest, _ := strings.Cut(value, ".")
		point, nth, _ := strings.Cut(rest, ".")
		a, errAsker := parseHex(asker)
		p, errPoint := strconv.ParseUint(point, 10, 32)
		n, errNth := strconv.ParseUint(nth, 10, 32)
		if errors.Join(errAsker, errPoint, errNth) != nil {
			return fmt.Errorf("%s is not a position such as 5e1f09c2ab34.7.0", excerpt(value))
		}
		c.Asker, c.Point, c.Nth = choice.Key(a), uint32(p), uint32(n)
	case "answer":
		if c.Kind.IsSwitch() {
			c.Answer, err = parseHex(value)
		} else if c.Answer, err = strconv.ParseUint(value, 10, 64); err != nil {
			return fmt.Errorf("%s is not a whole number", excerpt(value))
		}
	default:
		return errors.New("a choice has no such part")
	}
	return err
}

func parseCount(s string, limit int) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 || n > limit {
		return 0, fmt.Errorf("%s is not a number from 0 to %d", excerpt(s), limit)
	}
	return n, nil
}

func checkStartUp(s string) error {
	const words = 5
	var numbers []uint64
	if err := appendHex(&numbers, strings.Split(s, "-")); err != nil || len(numbers) != words || s != strings.ToLower(s) {
		return fmt.Errorf("%s is not %d numbers of lower-case hex digits with dashes between them", excerpt(s), words)
	}
	return nil
}

func parseHex(s string) (uint64, error) {
	n, err := strconv.ParseUint(s, 16, 64)
	if err != nil || len(s) > 16 {
		return 0, fmt.Errorf("%s is not 1 to 16 hex digits", excerpt(s))
	}
	return n, nil
}

func appendHex(list *[]uint64, values []string) error {
	for _, v := range values {
		n, err := parseHex(v)
		if err != nil {
			return err
		}
		*list = append(*list, n)
	}
	return nil
}

// ParseSeed reads a seed: 1 to 16 hex digits.
func ParseSeed(s string) (uint64, error) {
	seed, err := parseHex(strings.TrimSpace(s))
	if err != nil {
		return 0, fmt.Errorf("malformed seed %s: a seed is 1 to 16 hex digits, such as 7f3a9c0e12b45d68", excerpt(s))
	}
	return seed, nil
}
