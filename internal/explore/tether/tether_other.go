//go:build !linux

package tether

import "os/exec"

func dieWithThread(*exec.Cmd) {}
