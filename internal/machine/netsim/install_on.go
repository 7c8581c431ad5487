//go:build racelab

package netsim

import (
	"net"
	"os"
)

func install(h hooks) {
	net.RacelabNetwork = h
	os.RacelabHostname = func() string {
		if !h.Inside() {
			return ""
		}
		name, _ := h.Host()
		return name
	}
}
