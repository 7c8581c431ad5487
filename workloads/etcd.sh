#!/bin/sh
# make etcd runs this from the repository's root. It fails unless each of its three steps goes as it says.
set -eu
bin=$PWD/bin
seeds=$bin/etcd-seeds
rm -rf "$seeds"

# simrun builds etcd once, where go test would build it for the stock runtime too.
explore() {
	(cd "workloads/$1" && "$bin/simrun" build -o "$bin/$1.test" . && "$bin/$1.test" -test.v -test.run "$2" -sim.base 1 -sim.seeds "$seeds")
}

echo "== etcd v3.7.5: three members under chaos keep their clients' history linearizable"
explore etcd '^TestCluster$'

echo "== etcd v3.5.0: a lone member loses a write that it has acknowledged"
explore etcd-3.5.0 '^TestSingleNodeDurability$' | tee "$bin/etcd.log" | cut -c 1-200
grep -q 'is not linearizable' "$bin/etcd.log"
grep -q 'shrunk from' "$bin/etcd.log"

echo "== the shrunk run again, in a fresh process"
(cd workloads/etcd-3.5.0 && "$bin/simrun" replay --brief --binary "$bin/etcd-3.5.0.test" "$seeds"/*.seed) | tail -n 1 | grep 'reproduced exactly'
