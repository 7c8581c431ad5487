// Package races tests the engine under go test -race: it causes no report, and hides none.
package races
