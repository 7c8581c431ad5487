// Command compare measures racelab beside its peers, and prints Markdown tables.
//
//	go run ./bench/cmd/compare [flags] [zoo | speed]
//	go run ./bench/cmd/compare -against DIR speed
//
// With no argument it prints both. Run it inside the module, on an idle machine.
// With -against it times this checkout beside another, such as the last release.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"time"
)

type options struct {
	bugs       string
	bases      int
	peerTrials int
	peerLimit  time.Duration
	rounds     int
	lines      string
	against    string
}

func main() {
	var o options
	flag.StringVar(&o.bugs, "bugs", "", "zoo: only the bugs whose names match this `regexp`")
	flag.IntVar(&o.bases, "bases", 20, "zoo: simulated hunts for each bug")
	flag.IntVar(&o.peerTrials, "peer-trials", 3, "zoo: hunts by each peer for each bug; 0 leaves the peers out")
	flag.DurationVar(&o.peerLimit, "peer-limit", time.Second, "zoo: how long a peer may hunt")
	flag.IntVar(&o.rounds, "rounds", 5, "speed: timings of each side, of which the median counts")
	flag.StringVar(&o.lines, "lines", "", "speed: only the lines whose names match this `regexp`")
	flag.StringVar(&o.against, "against", "", "speed: time this checkout beside the one in `dir`, and not beside the peers")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: compare [flags] [zoo | speed]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := o.check(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func (o options) check(args []string) error {
	if len(args) > 1 || len(args) == 1 && args[0] != "zoo" && args[0] != "speed" {
		return fmt.Errorf("want zoo or speed, after any flags; got %q", args)
	}
	if o.bases < 1 || o.rounds < 1 || o.peerLimit <= 0 || o.peerTrials < 0 {
		return errors.New("-bases, -rounds and -peer-limit must be positive, and -peer-trials at least 0")
	}
	if _, err := regexp.Compile(o.bugs); err != nil {
		return fmt.Errorf("-bugs: %w", err)
	}
	if len(o.selected()) == 0 {
		return fmt.Errorf("no bug in bench/zoo has a name that matches %q", o.bugs)
	}
	if _, err := regexp.Compile(o.lines); err != nil {
		return fmt.Errorf("-lines: %w", err)
	}
	if len(o.selectedLines()) == 0 {
		return fmt.Errorf("no line of the speed table matches %q", o.lines)
	}
	if o.against == "" {
		return nil
	}
	if len(args) == 0 || args[0] != "speed" {
		return errors.New("-against compares only speed: run compare -against DIR speed")
	}
	if _, err := os.Stat(filepath.Join(o.against, "bench", "speed_test.go")); err != nil {
		return fmt.Errorf("-against wants the top folder of a checkout of racelab: %w", err)
	}
	return nil
}

func run(o options, only string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "racelab-compare")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	l := lab{ctx, dir}
	if o.against != "" {
		return l.against(o)
	}
	if only != "speed" {
		if err := l.zoo(o); err != nil {
			return err
		}
	}
	if only != "zoo" {
		return l.speed(o)
	}
	return nil
}
