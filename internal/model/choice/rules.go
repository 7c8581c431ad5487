package choice

// Rules numbers what recorded choices mean: which operations are scheduling
// points, when the world takes turns by itself, and how noise becomes map order.
//
// A seed file replays under the rules that made it, so released rules never
// change. Whatever would alter a run goes under a new number.
type Rules uint8

const (
	// FirstRules are those of every file in seed format 1.
	FirstRules Rules = 1

	// SecondRules are those of new runs. docs/seed-files.md lists what they change.
	SecondRules Rules = 2

	// CurrentRules is the highest number.
	CurrentRules = SecondRules
)

// Points is a set of the classes of scheduling point that only some runs have.
// Each class renumbers the points of a run, so a script records its set.
type Points uint16

const (
	AccessPoints  Points = 1 << iota // plain memory accesses
	LibraryPoints                    // operations inside the concurrent packages of the standard library
)

// PointNames gives each class its name in seed files.
var PointNames = map[Points]string{AccessPoints: "accesses", LibraryPoints: "library"}

// Has reports whether any of the classes is in the set.
func (p Points) Has(classes Points) bool { return p&classes != 0 }

// Points returns the classes that exist under the rules.
func (r Rules) Points() Points {
	if r == FirstRules {
		return AccessPoints
	}
	return ^Points(0)
}
