#!/bin/sh
# dist.sh FOLDER GOOS/GOARCH... builds the release archives of the last commit. Each
# unpacks to a folder named racelab that holds the source, for a replace directive to
# point at, and bin/simrun. Run it at the root of a clean git checkout.
set -eu
git diff --quiet HEAD || { echo "dist: an archive holds the last commit; commit your changes first" >&2 && exit 1; }
out=$1 version=$(git describe --tags --always | tr / -) built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
mkdir -p "$out"
shift
for platform; do
	os=${platform%/*} arch=${platform#*/} simrun=$built/simrun extension=tar.gz
	[ "$os" != windows ] || simrun=$simrun.exe extension=zip
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$simrun" \
		-ldflags="-s -w -X $(go list -m)/internal/simrun/cli.version=$version" ./cmd/simrun
	git archive -o "$out/racelab-$version-$os-$arch.$extension" --prefix=racelab/bin/ --add-file="$simrun" --prefix=racelab/ HEAD
done
cd "$out" && shasum -a 256 racelab-"$version"-* | tee SHA256SUMS
