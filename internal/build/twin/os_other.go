//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly || windows)

package twin

import "errors"

func become(string, []string) error { return errors.ErrUnsupported }

func tryLock(string) (unlock func(), err error) { return func() {}, nil }

func pin(string) {}

func pinned(string) bool { return false }
