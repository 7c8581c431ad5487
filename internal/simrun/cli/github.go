package cli

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/present/source"
	"github.com/racelab/racelab/internal/simrun/baseline"
)

// This file marks failures in the source of a GitHub pull request.

// A place is a line that has a part in a failure.
type place struct {
	file string // absolute
	line int
	role string // "" where it fails
}

// placesOf returns the lines where a run failed, and those where it had to be preempted.
func placesOf(o *protocol.Outcome, sources *source.Reader) (places []place) {
	const mostPreemptions = 3
	for _, site := range baseline.Sites(o.Failure) {
		places = append(places, place{file: sources.Path(site.File), line: site.Line})
	}
	most := len(places) + mostPreemptions
	for _, c := range o.Script.Choices {
		if c.Kind != choice.Preempt || o.Trace == nil || len(places) == most {
			continue
		}
		if i := slices.IndexFunc(o.Trace.Sites, func(s trace.Site) bool { return s.String() == c.Site }); i >= 0 {
			site := o.Trace.Sites[i]
			places = append(places, place{sources.Path(site.File), site.Line, c.Who + " is preempted here"})
		}
	}
	return places
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// beginAnnotations keeps GitHub Actions from taking what tests print for its commands. Its result prints ours.
func (a *app) beginAnnotations() (end func(*results)) {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return func(*results) {}
	}
	token := rand.Text()
	a.print("::stop-commands::%s", token)
	return func(res *results) {
		a.print("::%s::", token)
		for _, r := range res.Tests {
			for _, f := range r.Failures {
				if f.Inconclusive == "" && !f.Known {
					a.annotateFailure(r, f)
				}
			}
			if r.TooFewRuns || r.Status == statusError || r.Status == statusFailed && r.hasCrashed {
				a.annotate("error", "", r.Test, r.Reason)
			}
		}
		for _, entry := range res.Stale {
			a.annotate("notice", "", "a known failure did not occur", entry)
		}
	}
}

func (a *app) annotateFailure(r *testResult, f failure) {
	title, isTold := r.Test+": "+string(f.Kind), false
	headline, _, _ := strings.Cut(f.Report, "\n")
	for _, p := range f.places {
		file, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), p.file)
		if err != nil || !filepath.IsLocal(file) { // a dependency's
			continue
		}
		where := fmt.Sprintf("file=%s,line=%d,", githubProperty.Replace(filepath.ToSlash(file)), p.line)
		if p.role == "" {
			a.annotate("error", where, title, f.Report)
			isTold = true
		} else {
			a.annotate("warning", where, title, p.role+", which leads to "+headline)
		}
	}
	if !isTold {
		a.annotate("error", "", title, f.Report)
	}
}

func (a *app) annotate(level, where, title, message string) {
	a.print("::%s %stitle=%s::%s", level, where, githubProperty.Replace(title), githubMessage.Replace(report.Text(message)))
}
