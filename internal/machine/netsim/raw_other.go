//go:build !unix

package netsim

func reclaimDescriptors() {}
