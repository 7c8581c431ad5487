package viewer

import "github.com/racelab/racelab/internal/model/trace"

// borrowedHosts maps each host that has no goroutines of its own, such as the
// test's, to the node whose goroutines send from it. They share a lane.
type borrowedHosts map[string]string

func hostsOf(t *trace.Trace) borrowedHosts {
	hosts := borrowedHosts{}
	for _, s := range t.Steps {
		if _, known := hosts[s.Node]; !known && s.Op == trace.OpMessage && s.Goroutine != trace.World {
			hosts[s.Node] = t.Goroutines[s.Goroutine].Node
		}
	}
	for _, g := range t.Goroutines {
		delete(hosts, g.Node)
	}
	return hosts
}

func (hosts borrowedHosts) laneOf(host string) string {
	if node, borrowed := hosts[host]; borrowed {
		return node
	}
	return host
}

func (hosts borrowedHosts) moveToLanes(r *run) {
	for _, nodes := range r.Subjects {
		for i, node := range nodes {
			nodes[i] = hosts.laneOf(node)
		}
	}
	for i, o := range r.Outages {
		r.Outages[i].Lane = hosts.laneOf(o.Node)
	}
}
