package chaos

import "slices"

// A Family is kinds of fault of which one can do the work of another. A graver one can do that of a milder.
type Family uint8

const (
	NoFamily Family = iota
	Delays
	Deaths
	DataLosses // a power loss is one only if it lost something
)

var familyNames = [...]string{"", "a delay", "a node's death", "lost data"}

func (f Family) String() string { return familyNames[f] }

func (f Fault) family() Family {
	switch {
	case f.cutsPower():
		return DataLosses
	case f == Crashes:
		return Deaths
	}
	return Delays
}

func (f Fault) labels() []string {
	return []string{f.String(), stepLabels[f][anyStep].Text, stepLabels[f][nextToIO].Text}
}

// faultOf takes the label of a choice.
func faultOf(label string) (Fault, bool) {
	for fault := range NumFaults {
		if slices.Contains(fault.labels(), label) {
			return fault, true
		}
	}
	return 0, false
}

// FamilyOf takes the label of a choice.
func FamilyOf(label string) Family {
	if fault, ok := faultOf(label); ok {
		return fault.family()
	}
	return NoFamily
}

// Alike returns the labels of all choices that cause the same kind of fault as one with this label, if Chaos has such.
func Alike(label string) []string {
	if fault, ok := faultOf(label); ok {
		return fault.labels()
	}
	return nil
}

// Labels returns those of all choices that can cause a fault of the family with this name, if there is one.
func Labels(family string) (labels []string) {
	mildest := slices.Index(familyNames[:], family)
	for fault := range NumFaults {
		if mildest > 0 && int(fault.family()) >= mildest {
			labels = append(labels, fault.labels()...)
		}
	}
	return labels
}
