package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/zoo"
)

func (o options) selected() []zoo.Bug {
	pattern := regexp.MustCompile(o.bugs)
	return slices.DeleteFunc(zoo.All(), func(b zoo.Bug) bool { return !pattern.MatchString(b.Name) })
}

// zoo prints how soon each method makes each bug fail.
func (l lab) zoo(o options) error {
	var loops []peer
	header, rule := "| Bug | Depth | Default mix | Uniform random |", "|---|--:|--:|--:|"
	if o.peerTrials > 0 {
		plain, err := l.buildPeers("plain")
		if err != nil {
			return err
		}
		race, err := l.buildPeers("race", "-race")
		if err != nil {
			return err
		}
		loops = []peer{{plain, "TestSynctestLoop"}, {race, "TestStressLoop"}}
		header, rule = header+" synctest loop | Stress under -race |", rule+"--:|--:|"
	}
	fmt.Printf("Median runs (and time) to the first failure; > means that most hunts gave up there.\n\n%s\n%s\n", header, rule)

	bugs := o.selected()
	found := make([]int, 2+len(loops))
	var deep []trial.Row
	for _, bug := range bugs {
		row, err := goTest[trial.Row](l, simulated, "TestHunt", trial.EnvTask+"="+bug.Name, trial.EnvTrials+"="+strconv.Itoa(o.bases))
		if err != nil {
			return err
		}
		if bug.Depth >= 2 {
			deep = append(deep, row)
		}
		medians := []trial.Hunt{trial.Median(row.Mix), trial.Median(row.Uniform)}
		for _, p := range loops {
			median, err := p.median(l, o, bug.Name)
			if err != nil {
				return err
			}
			medians = append(medians, median)
		}
		fmt.Printf("| %s | %d |", bug.Name, bug.Depth)
		for i, median := range medians {
			fmt.Printf(" %s |", cell(median))
			if median.Found {
				found[i]++
			}
		}
		fmt.Println()
	}
	fmt.Printf("| **Found, of %d** | |", len(bugs))
	for _, n := range found {
		fmt.Printf(" %d |", n)
	}
	fmt.Print("\n\n")
	if len(deep) > 0 {
		fmt.Printf("On the %d bugs of depth 2 or more, uniform random needs %.1f times the runs of the default mix (geometric mean).\n\n", len(deep), trial.Gain(deep))
	}
	return nil
}

func cell(h trial.Hunt) string {
	text := fmt.Sprintf("%d (%.3g ms)", h.Runs, float64(h.Elapsed)/float64(time.Millisecond))
	if h.Elapsed >= 999*time.Millisecond {
		text = fmt.Sprintf("%d (%.1f s)", h.Runs, h.Elapsed.Seconds())
	}
	if !h.Found {
		return "> " + text
	}
	return text
}
