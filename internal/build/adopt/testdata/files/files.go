// Package files has tests that change the files around them. Each passes once under go test.
package files

import "os"

// appendInC is nil without cgo.
var appendInC func(path string) bool

var (
	tempAtInit = os.TempDir()
	initLog, _ = os.Create("init.log")
)
