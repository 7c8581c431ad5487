// Package hraft runs three nodes of hashicorp/raft, on bbolt, under every kind of fault.
package hraft
