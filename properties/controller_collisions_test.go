package properties

import (
	"crypto/tls"
	"log/slog"
	"time"

	"pgregory.net/rapid"
)

// collisions start a cluster, and make its controllers resign while their senders are at one kind of work.
var collisions = map[string]func(*controllerCluster){
	"write":     (*controllerCluster).resignWhileWriting,
	"handshake": (*controllerCluster).resignWhileConnecting,
}

func (c *controllerCluster) resignWhileWriting() {
	c.start(2)
	c.perform(4, "expire busy controller")
}

// resignWhileConnecting expires each new controller so that the news comes with a peer's answer.
// Under TLS 1.2 a sender can wake, reply and wait again, all within its handshake.
func (c *controllerCluster) resignWhileConnecting() {
	const terms, answers = 3, 3 // to the dial, and to each flight
	elected, watch := make(chan struct{}, 2*terms), c.watch
	c.maxTLS = tls.VersionTLS12
	c.watch = func(p *controllerProcess, r slog.Record) {
		if watch(p, r); r.Message == "elected" {
			elected <- struct{}{}
		}
	}
	c.start(2)
	for range terms {
		<-elected
		roundTrips := rapid.IntRange(1, answers).Draw(c.t.Rapid(), "answer")
		time.Sleep(time.Duration(2*roundTrips-1) * controllerHop) // the news takes the last hop
		c.expireController()
	}
	time.Sleep(2 * controllerHop)
}
