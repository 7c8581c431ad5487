module github.com/racelab/racelab

go 1.26.0

// Importing sim raises a user's own requirements to these, so each is the lowest
// that works. A test that needs another library belongs in a nested module.
require (
	github.com/DataDog/gostackparse v0.7.0
	github.com/anishathalye/porcupine v1.3.1 // older ones cannot hash a state
	github.com/spf13/cobra v1.6.0
	github.com/stretchr/testify v1.7.2
	github.com/twmb/franz-go/pkg/kmsg v1.15.1 // the hashes in seeds/ differ with older ones
	golang.org/x/term v0.1.0
	golang.org/x/text v0.3.8 // GO-2026-5970 is in unicode/norm, which racelab does not link
	pgregory.net/rapid v1.2.0
)

require (
	github.com/davecgh/go-spew v1.1.0 // indirect
	github.com/inconshreveable/mousetrap v1.0.1 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	github.com/spf13/pflag v1.0.5 // indirect
	golang.org/x/sys v0.0.0-20220722155257-8c9f86f7a55f
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
