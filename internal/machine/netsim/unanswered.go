package netsim

import (
	"errors"
	"net"
	"net/netip"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
)

// Unanswered hears of each address or name behind which a run found nobody, since a real
// machine may have a server there. It is nil unless tests are adopted, and is called inside Enter.
var Unanswered func(address string)

func noteRefusal(remote net.Addr, err *error) {
	if Unanswered != nil && (errors.Is(*err, syscall.ECONNREFUSED) || errors.Is(*err, syscall.EHOSTUNREACH) || errors.Is(*err, syscall.ENOENT)) {
		Unanswered(remote.String())
	}
}

func noteLookup(name string, found []netip.Addr) []netip.Addr {
	if Unanswered != nil && len(found) == 0 {
		rt.Enter()
		Unanswered(name)
		rt.Leave()
	}
	return found
}
