// A module of its own, so that importing sim does not upgrade x/sync, whose line
// numbers are in the golden digests. It also tests the newest rapid.
module github.com/racelab/racelab/internal/suite/determinism

go 1.26.0

replace github.com/racelab/racelab => ../../..

require (
	github.com/racelab/racelab v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/sync v0.25.0
	pgregory.net/rapid v1.3.0
)

require (
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/text v0.3.8 // indirect
)
