package fuzz

import "runtime"

//go:norace
func simCompare() {
	if runtime.Sim.Compares > 0 {
		simCall(simCallCompare, nil, 0)
	}
}
