// Package netconn runs the conformance suite of golang.org/x/net/nettest on
// simulated connections.
package netconn
