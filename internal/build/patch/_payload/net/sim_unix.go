//go:build unix

package net

import "syscall"

const racelabTruncated = syscall.MSG_TRUNC
