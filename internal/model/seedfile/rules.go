package seedfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// firstRules is the stamp of format 1, which has no line for it.
const firstRules = 1

// upgrade says in today's terms what older releases wrote differently.
func (p *parser) upgrade() {
	if p.version == 1 {
		p.outcome.Rules = firstRules
	}
	if p.outcome.Rules == firstRules && p.failure.Cause == string(trace.Race) { // all races had this one
		p.failure.Cause = ""
	}
}

// Rules and classes that this release lacks are refused: without them the
// choices would mean another run, which might pass.

func setRules(rules *choice.Rules, values []string) error {
	text := strings.Join(values, " ")
	number, err := strconv.ParseUint(text, 10, 32)
	switch {
	case err != nil || number < firstRules:
		return fmt.Errorf("%s is not a number from %d to %d", excerpt(text), firstRules, choice.CurrentRules)
	case number > uint64(choice.CurrentRules):
		return fmt.Errorf("the run was made under rules %d, and this racelab knows up to rules %d; %s", number, choice.CurrentRules, upgrade)
	}
	*rules = choice.Rules(number)
	return nil
}

func addPoints(set *choice.Points, names []string) error {
	if len(names) == 0 {
		return errors.New("names no class of scheduling point")
	}
	for _, name := range names {
		class := classNamed(name)
		if class == 0 {
			return fmt.Errorf("this racelab has no scheduling points of class %s; %s", excerpt(name), upgrade)
		}
		*set |= class
	}
	return nil
}

func classNamed(name string) choice.Points {
	for class, known := range choice.PointNames {
		if known == name {
			return class
		}
	}
	return 0
}
