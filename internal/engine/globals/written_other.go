//go:build !linux || !(amd64 || arm64)

package globals

// writeWatch exists only on Linux. Elsewhere the whole image is compared.
type writeWatch struct{}

func watchWrites([]region, bool) *writeWatch { return nil }

func (*writeWatch) hasNews() bool           { return false }
func (*writeWatch) scan(func(region)) error { return nil }
func (*writeWatch) reset()                  {}
func (*writeWatch) close()                  {}
