// Package defect names the mistakes that a component can be built with.
//
// A component is correct when its Set is empty. Each name in the set puts one
// mistake back, so that a property can show that it catches it.
package defect

import (
	"fmt"
	"slices"
)

// Name identifies one mistake. Each component declares its own as constants.
type Name string

// Set holds the defects that are switched on.
type Set []Name

// Has reports whether name is switched on.
func (s Set) Has(name Name) bool {
	return slices.Contains(s, name)
}

// Validate refuses a set that holds a name other than the known ones, since a
// misspelt defect would otherwise pass for a correct component.
func (s Set) Validate(known ...Name) error {
	for _, name := range s {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown defect %q: choose from %q", name, known)
		}
	}
	return nil
}
