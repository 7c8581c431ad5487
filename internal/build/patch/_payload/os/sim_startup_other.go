//go:build !linux

package os

func racelabIsOwnStat(string) bool { return false }

func racelabIdleStat(*File) ([]byte, error) { return nil, nil }
