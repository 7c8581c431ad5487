package choice

// Rules is the stamp on stored runs. It rises in each release that alters runs:
// which operations are scheduling points, when the world takes turns by itself,
// what a seed or noise means. A seed file with a lower one is migrated, and a corpus is set aside.
type Rules uint8

// CurrentRules is the stamp of this release.
const CurrentRules Rules = 3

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
