//go:build racelab

package netsim

import (
	"net"
	"os"

	"github.com/racelab/racelab/internal/machine/netsim/protocols"
)

func install(h hooks) {
	net.RacelabNetwork = h
	protocols.NewHeaderDecoder = net.RacelabHeaderDecoder
	os.RacelabHostname = func() string {
		if !h.Inside() {
			return ""
		}
		name, _ := h.Host()
		return name
	}
}
