package patch

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
)

// patchMaps stamps each entry with its place in insertion order; see _payload/internal/runtime/maps/sim.go.
func patchMaps(t *tree) {
	const dir = "internal/runtime/maps/"
	const maps, table = dir + "map.go", dir + "table.go"
	t.link("internal/runtime/maps")
	t.add(dir+"sim.go", dir+"sim_order.go")

	// The compiler knows the size of Map, so the clock has to fit in its padding.
	t.replace(maps, "Map", "tombstonePossible bool", "$0; simClock uint32")
	t.replace(maps, "NewMap", "directory := make(", "m.simClock = simFirstStamp; $0")
	t.enter(maps, "Map.growToTable", "m.simClock = simFirstStamp")
	t.replace(table, "table", "groups groupsReference", "$0; simStamps []uint32; simIndex *simIndex")
	t.enter(table, "table.reset", "t.simStamps = make([]uint32, capacity)")
	t.enter(table, "table.rehash", "t.simIndex.invalidate()")
	t.replace(table, "table.clone", "t.groups = newGroups", "$0; t.simIndex, t.simStamps = nil, append([]uint32(nil), t.simStamps...)")

	const move = "uncheckedPutSlot(typ, hash, key, elem"
	t.replace(table, "table.uncheckedPutSlot", "elem unsafe.Pointer", "$0, stamp uint32")
	t.replaceAll(table, "", move, "$0, t.simStamps[t.simSlot(typ, g, j)]")
	t.replace(maps, "Map.growToTable", move, "$0, uint32(i)")
	for _, name := range []string{"table", "runtime", "runtime_fast32", "runtime_fast64", "runtime_faststr"} {
		path := dir + name + ".go"
		for _, fn := range t.funcs(path) {
			stamp := "t.simInserted(m, t.simSlot(typ, g, i))"
			if fn.Name.Name == "uncheckedPutSlot" {
				stamp = "t.simStamps[t.simSlot(typ, g, i)] = stamp"
			} else if strings.HasPrefix(fn.Name.Name, "uncheckedPutSlotForAssign") {
				stamp = "t.simStamps[t.simSlot(typ, g, i)] = simFirstStamp - 1" // the entry that outgrew a small map
			}
			if len(t.find(path, funcName(fn), "t.used++")) > 0 {
				t.replaceAll(path, funcName(fn), "t.used++", "$0; "+stamp)
			}
		}
	}
	t.replace(table, "Iter.Init", "it.clearSeq = m.clearSeq", "$0; if dirIdx < 0 { it.dirOffset = 0 }; if simActive() || simStartingUp() { it.simInit() }")
	t.replace(table, "Iter.Next", "uintptr(it.entryIdx+it.entryOffset) % abi.MapGroupSlots", "it.simSmallSlot()")
	t.replace(table, "Iter.Next", "if it.dirIdx < 0 {", "if it.dirIdx == simWalking { it.simNext(); return }; $0")
}

// patchMapUses reports each operation in which Go itself checks for a concurrent write.
func patchMapUses(t *tree) {
	const dir = "internal/runtime/maps/"
	kinds := map[string]int{"read and map write": rt.MapRead, "writes": rt.MapWrite, "iteration and map write": rt.MapRange, "clone and map write": rt.MapClone}
	for clash, kind := range kinds {
		found := false
		for _, name := range []string{"map", "table", "runtime", "runtime_fast32", "runtime_fast64", "runtime_faststr"} {
			path := dir + name + ".go"
			for _, fn := range t.funcs(path) {
				if !strings.Contains(string(t.open(path).text[offset(fn.Pos()):offset(fn.End())]), `fatal("concurrent map `+clash) {
					continue
				}
				m := "m"
				if kind == rt.MapRange {
					m = "it.m"
				}
				t.enter(path, funcName(fn), fmt.Sprintf("if SimWatched { %s.simUse(%d, %d) }", m, rt.CallMap, kind))
				found = true
			}
		}
		if !found {
			t.failf("%s: nothing checks for concurrent map %s", dir, clash)
		}
	}
}

// patchSyncMap makes Range follow the order of the stores, whatever the shape of the trie.
func patchSyncMap(t *tree) {
	const trie = "internal/sync/hashtriemap.go"
	t.link("internal/sync")
	t.add("internal/sync/sim.go")
	t.replace(trie, "entry", "value V", "$0; simStamp uint64")
	t.replace(trie, "newEntryNode", "value: value,", "$0 simStamp: simClock.Add(1),")
	t.enter(trie, "HashTrieMap.iter", "if simActive() || simStartingUp() { return ht.simRange(i, yield) }")
}
