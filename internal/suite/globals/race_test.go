//go:build race

package globals

const raceEnabled = true
