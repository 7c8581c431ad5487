package runtime

// simChooseCase asks the engine which ready case a select takes, and polls it first.
func simChooseCase(cases []scase, pollorder []uint16, nsends int) {
	ready := uintptr(0)
	for i := range cases {
		if i < nsends {
			simSends(cases[i].c)
		}
		if simCaseReady(cases[i].c, i < nsends) {
			ready++
		}
	}
	if ready < 2 {
		return
	}
	skip := simCall(simCallChoose, nil, ready)
	for i := range cases {
		if !simCaseReady(cases[i].c, i < nsends) {
			continue
		}
		if skip > 0 {
			skip--
			continue
		}
		for j, polled := range pollorder {
			if int(polled) == i {
				pollorder[0], pollorder[j] = polled, pollorder[0]
			}
		}
		return
	}
}

// simSends notes a send on a channel from outside the world, where something may answer it.
func simSends(c *hchan) {
	if c != nil && c.bubble == nil && simActive() {
		Sim.WokeOther = true
	}
}

func simCaseReady(c *hchan, send bool) bool {
	if c == nil {
		return false
	}
	peer, buffered := c.sendq.first, c.qcount > 0
	if send {
		peer, buffered = c.recvq.first, c.qcount < c.dataqsiz
	}
	if buffered || c.closed != 0 {
		return true
	}
	for ; peer != nil; peer = peer.next {
		if gp := peer.g; gp != nil && (!peer.isSelect || gp.selectDone.Load() == 0) {
			return true
		}
	}
	return false
}

// simOrderTwins orders cases on the same channel, which selectgo's sort leaves
// in an order that depends on the addresses of the other channels.
func simOrderTwins(cases []scase, order []uint16) {
	for i := 1; i < len(order); i++ {
		for j := i; j > 0 && cases[order[j]].c == cases[order[j-1]].c; j-- {
			if simMix(Sim.Task.Noise+uint64(order[j])) > simMix(Sim.Task.Noise+uint64(order[j-1])) {
				break
			}
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
}
