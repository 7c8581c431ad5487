// Package app stands for a user's package.
package app

var (
	linked = "unset" // by -ldflags
	tagged = "unset" // by -tags
)

func Edition() string { return "first" }

func Uncovered() int { return 1 }

type Counter struct{ n int64 }

func (c *Counter) Increment() { c.n++ }
