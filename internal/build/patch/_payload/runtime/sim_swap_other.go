//go:build !amd64

package runtime

func simSwap(*g) { throw("simSwap is only for amd64") }
