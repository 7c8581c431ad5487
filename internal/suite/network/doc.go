// Package network tests nodes, clocks and the simulated network as a user meets them.
package network
