package habits_test

import "testing"

// The package has a test of this name too.
func TestUnitChain(t *testing.T) { t.Run("external", func(*testing.T) {}) }
