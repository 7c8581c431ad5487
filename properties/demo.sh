#!/bin/sh
# What `make demo` shows. The argument is the path of simrun.
set -eu
simrun=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
go=${GO:-go}
cd "$(dirname "$0")"

log=$(mktemp)
seed=
trap 'rm -f "$log" $seed; rmdir testdata/seeds testdata 2>/dev/null || true' EXIT

step() { printf '\n== %s\n\n' "$*"; }

# expect STATUS COMMAND... runs a command that should end with that status.
expect() {
	want=$1 got=0
	shift
	"$@" >"$log" 2>&1 || got=$?
	cat "$log"
	[ "$got" = "$want" ] || { echo "demo: exit status $got, not $want, from: $*" >&2; exit 1; }
}

step "1. Find the race: DEFECT=lock-free-latch go test ./properties -run '^TestDrain$'"
echo "(The first build patches the Go runtime, and takes about a minute.)"
expect 1 env DEFECT=lock-free-latch "$go" test -count=1 -run '^TestDrain$' .
seed=$(sed -n 's/.*simrun replay \(.*\.seed\).*/\1/p' "$log" | head -n 1)
seed=testdata/seeds/$(basename "$seed")

step "2. Replay it, step by step: simrun replay properties/$seed"
expect 1 "$simrun" replay "$seed"

step "3. The fixed version passes: go test ./properties -run '^TestDrain$/correct'"
expect 0 "$go" test -count=1 -v -run '^TestDrain$/correct' .

step "4. Every defect of the five Kafka incidents, found from scratch"
INCIDENTS=demo "$go" test -count=1
