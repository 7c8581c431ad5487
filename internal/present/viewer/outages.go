package viewer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/racelab/racelab/internal/model/trace"
)

// This file works out whom each fault befell, and for how long. A trace has only a fault's words.

// outage is a stretch of rows during which a node was in trouble.
type outage struct {
	Node, Lane string
	State      string
	From, To   int
}

const (
	stateDown   = "down"
	statePaused = "paused"
	healAll     = "heal the network"
)

// faultSubjects returns, by row, the nodes that each fault names, in the order in which it does.
func faultSubjects(t *trace.Trace) map[int][]string {
	nodes := nodesOf(t)
	subjects := map[int][]string{}
	for i, s := range t.Steps {
		if s.Op != trace.OpFault {
			continue
		}
		headline, _, _ := strings.Cut(s.Text, "\n")
		for _, node := range nodes {
			if indexOfWord(headline, node) >= 0 {
				subjects[i] = append(subjects[i], node)
			}
		}
		slices.SortFunc(subjects[i], func(a, b string) int { return cmp.Compare(indexOfWord(headline, a), indexOfWord(headline, b)) })
	}
	return subjects
}

func nodesOf(t *trace.Trace) (nodes []string) {
	seen := map[string]bool{"": true}
	add := func(node string) {
		if !seen[node] {
			seen[node] = true
			nodes = append(nodes, node)
		}
	}
	for _, g := range t.Goroutines {
		add(g.Node)
	}
	for _, s := range t.Steps {
		add(s.Node)
	}
	return nodes
}

// indexOfWord finds word where it is no part of a longer name or of a path, or returns -1.
func indexOfWord(text, word string) int {
	joins := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./", r) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return -1
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(word):])
		if !joins(before) && !joins(after) {
			return from
		}
	}
}

// beginning returns the state that a fault puts a node in, if it lasts, and the faults that end it.
func beginning(fault, node string) (state string, endings []string) {
	verb, object, _ := strings.Cut(fault, " ")
	switch {
	case fault == "crash "+node:
		return stateDown, []string{"restart " + node}
	case fault == "pause "+node:
		return statePaused, []string{"resume " + node, "crash " + node, "restart " + node}
	case fault == node+" starts losing packets":
		return "losing packets", []string{node + " stops losing packets"}
	case verb == "partition" && strings.Contains(object, "-> "):
		return "partitioned", []string{"heal " + object, healAll}
	case verb == "clog" && strings.Contains(object, "-> "):
		return "clogged", []string{"heal " + object, healAll}
	}
	return "", nil
}

// outages pairs each lasting fault with its end, or with the end of the trace.
func outages(t *trace.Trace, subjects map[int][]string) (all []outage) {
	for from, s := range t.Steps {
		for _, node := range subjects[from] {
			state, endings := beginning(s.Text, node)
			if state == "" {
				continue
			}
			length := slices.IndexFunc(t.Steps[from+1:], func(later trace.Step) bool {
				// A probe's fault may have any name, but a node that takes a step is running.
				runs := later.Goroutine != trace.World && !later.Op.Is(trace.Annotates) && t.Goroutines[later.Goroutine].Node == node
				return later.Op == trace.OpFault && slices.Contains(endings, later.Text) || runs && (state == stateDown || state == statePaused)
			})
			switch to := from + 1 + length; {
			case length < 0:
				all = append(all, outage{Node: node, State: state, From: from, To: len(t.Steps) - 1})
			case t.Steps[to].Op == trace.OpFault:
				all = append(all, outage{Node: node, State: state, From: from, To: to})
			}
		}
	}
	return all
}
