package seedfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
)

// Rules and classes that this release lacks are refused: without them the
// choices would mean another run, which might pass.

func setRules(rules *choice.Rules, values []string) error {
	text := strings.Join(values, " ")
	number, err := strconv.ParseUint(text, 10, 32)
	switch {
	case err != nil || number < uint64(choice.FirstRules):
		return fmt.Errorf("%s is not a number from %d to %d", excerpt(text), choice.FirstRules, choice.CurrentRules)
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
