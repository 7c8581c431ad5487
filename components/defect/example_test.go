package defect_test

import (
	"fmt"

	"github.com/racelab/racelab/components/defect"
)

func ExampleSet() {
	defects := defect.Set{"no-drain"}
	fmt.Println(defects.Has("no-drain"), defects.Has("shared-deadline"))
	fmt.Println(defects.Validate("no-drain", "shared-deadline"))
	fmt.Println(defects.Validate("silent-death"))
	// Output:
	// true false
	// <nil>
	// unknown defect "no-drain": choose from ["silent-death"]
}
