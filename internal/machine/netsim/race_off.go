//go:build !race

package netsim

func raceFilled([]byte) {}
func raceSent([]byte)   {}
