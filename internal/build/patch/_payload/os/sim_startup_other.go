//go:build !linux

package os

func racelabSamplesSelf(string) bool { return false }

func racelabIdleStat(*File) ([]byte, error) { return nil, nil }
