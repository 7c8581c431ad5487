package fuzz

import "runtime"

func init() { runtime.SimEdges = coverage() }

func simCompared(place uint, a, b uint64)     { runtime.SimCompared(place, a, b) }
func simComparedText(place uint, a, b string) { runtime.SimComparedText(place, a, b) }
