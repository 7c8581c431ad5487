//go:build extra

package app

func init() { tagged = "yes" }
