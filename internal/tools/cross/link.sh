#!/bin/sh
# Links instrumented test binaries for each platform, and throws them away:
#
#   sh internal/tools/cross/link.sh bin/simrun linux/arm64 darwin/arm64
#
# Compiling is not enough: only the linker finds a symbol that the patch names
# and that one platform's runtime, or its race detector, lacks.
set -eu
simrun=$1
shift
host=$(${GO:-go} env GOHOSTOS)/$(${GO:-go} env GOHOSTARCH)
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# link_race takes the environment to link in.
link_race() {
	echo "linking for $platform with -race"
	env "$@" "$simrun" build --race -o "$out" ./internal/suite/litmus >/dev/null
}

link_race_with() {
	if command -v "$1" >/dev/null; then
		link_race CGO_ENABLED=1 CC="$1"
	else
		echo "NOT LINKED: $platform with -race needs $1" >&2
	fi
}

for platform; do
	export GOOS="${platform%/*}" GOARCH="${platform#*/}"
	echo "linking for $platform"
	# These tests link net/http and TLS, and with them the patched packages.
	"$simrun" build -o "$out" ./simnet >/dev/null
	case $platform in
	"$host" | darwin/*) link_race ;; # on macOS the race detector needs no cgo
	linux/amd64) link_race_with x86_64-linux-gnu-gcc ;;
	linux/arm64) link_race_with aarch64-linux-gnu-gcc ;;
	windows/amd64) link_race_with x86_64-w64-mingw32-gcc ;;
	*) echo "NOT LINKED: $platform with -race, for which no C compiler is known" >&2 ;;
	esac
done
