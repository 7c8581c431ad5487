#!/bin/sh
# Runs a command so that it, and all that it starts, can execute linux/arm64
# programs:
#
#   sh internal/tools/emulate/arm64.sh env GOARCH=arm64 go test ./internal/suite/litmus
#
# go test -exec is not enough, since a test binary becomes its twin and starts
# workers. So the kernel must know the emulator. It is told in a user namespace,
# which has a binfmt_misc table of its own and leaves the machine's alone.
set -eu

fail() {
	echo "cannot emulate arm64: $1" >&2
	exit 1
}

qemu=$(command -v qemu-aarch64) || fail "there is no qemu-aarch64 on PATH; install qemu-user"
table=/proc/sys/fs/binfmt_misc
private="unshare --user --map-root-user --mount"
$private mount -t binfmt_misc none $table || fail "it takes Linux 6.7 or later, with user namespaces allowed"

# The header of a 64-bit little-endian ELF program for AArch64. The kernel decodes the escapes.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'

exec $private sh -euc '
	mount -t binfmt_misc none "$1"
	printf %s "$2" >"$1/register"
	shift 2
	exec "$@"
' sh $table ":arm64:M::$magic:$mask:$qemu:" "$@"
