// Simrun explores, replays and explains racelab simulations. Run "simrun help"
// for its commands.
package main

import (
	"os"

	"github.com/racelab/racelab/internal/simrun/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
