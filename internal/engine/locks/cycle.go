package locks

import "slices"

// Blockers returns who keeps c from the lock that it waits for, and whether that is a writer.
func (c *Client) Blockers() (holds []Hold, writer bool) {
	switch l := c.wait.on; {
	case l == nil:
		return nil, false
	case l.writer.Client != nil && (l.writer.Client != c || l.writer.Taken):
		return []Hold{l.writer}, true
	default:
		return l.readers, false
	}
}

// Cycle returns clients that each wait for a lock which the next one holds, or
// nil. A client that has been woken, and has yet to run, is not parked.
func (ls *Locks) Cycle(parked func(*Client) bool) []*Client {
	ls.enterBriefs()
	cleared := map[*Client]bool{}
	var path []*Client
	var search func(h Hold) bool
	search = func(h Hold) bool {
		c := h.Client
		if i := slices.Index(path, c); i >= 0 {
			path = path[i:]
			return true
		}
		if cleared[c] || !parked(c) {
			return false
		}
		path = append(path, c)
		if holds, _ := c.Blockers(); slices.ContainsFunc(holds, search) {
			return true
		}
		path = path[:len(path)-1]
		cleared[c] = true
		return false
	}
	for l := ls.table.first; l != nil; l = l.next {
		if l.writer.Client != nil && search(l.writer) {
			return path
		}
	}
	return nil
}
