package choice

// Span is a range of a script's words that one of rapid's generators drew.
type Span struct {
	Begin, End int
	Label      string
	Standalone bool // the words make a value, or an element, by themselves
	Discard    bool // the generator rejected them
}
