package patch

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"

	"github.com/racelab/racelab/internal/build/rt"

	"github.com/racelab/racelab/internal/model/trace"
)

var (
	atomicOps = map[string]trace.Op{
		"Load": trace.OpLoad, "Store": trace.OpStore, "Add": trace.OpAdd, "Swap": trace.OpSwap,
		"CompareAndSwap": trace.OpCompareAndSwap, "And": trace.OpBitwise, "Or": trace.OpBitwise,
	}
	atomicFunc = regexp.MustCompile(`^(Load|Store|Add|Swap|CompareAndSwap|And|Or)(Int32|Int64|Uint32|Uint64|Uintptr|Pointer)$`)
)

// patchAtomics renames each operation to rawX, and makes both the function X
// and the methods a scheduling point followed by rawX. The function is reached
// only from packages that are compiled without intrinsics.
func patchAtomics(t *tree) {
	const dir = "sync/atomic/"
	t.link("sync/atomic")
	t.add(dir+"sim_alias.go", dir+"sim_noalias.go")
	t.substitute(dir+"asm.s", `TEXT ·`, "TEXT ·raw")
	t.substitute("runtime/race_amd64.s", `sync∕atomic·`, "${0}raw")
	t.substitute("runtime/race_arm64.s", `sync∕atomic·`, "${0}raw")
	for _, path := range []string{"runtime/race.go", "runtime/atomic_pointer.go"} {
		t.substitute(path, `(?m)^//go:linkname \w+ sync/atomic\.`, "${0}raw")
	}
	if t.release != "go1.26" { // the linker lets the runtime reach only the symbols that are marked
		t.substitute(dir+"doc.go", `(?m)^//go:linknamestd `, "${0}raw")
	}

	for _, path := range []string{dir + "doc.go", dir + "doc_64.go"} {
		t.substitute(path, `//go:noescape`, "//")
		for _, fn := range t.funcs(path) {
			t.giveBody(path, fn)
		}
	}
	for _, path := range []string{dir + "type.go", dir + "value.go"} {
		for _, fn := range t.funcs(path) {
			if op, ok := atomicOps[fn.Name.Name]; ok && fn.Recv != nil {
				t.enter(path, funcName(fn), atomicCall(op, append(names(fn.Recv), names(fn.Type.Params)...), strings.Split(funcName(fn), ".")[0]))
				t.callRaw(path, fn)
			}
		}
	}
}

func names(fields *ast.FieldList) (all []string) {
	for _, field := range fields.List {
		for _, id := range field.Names {
			all = append(all, id.Name)
		}
	}
	return all
}

// atomicCall is call for an atomic of the named type, so that traces can show its
// value. The first argument is its address, which sim_alias.go may replace.
func atomicCall(op trace.Op, args []string, typ string) string {
	kind := map[string]int{
		"Int32": rt.AtomicInt32, "Uint32": rt.AtomicUint32, "Int64": rt.AtomicInt64, "Uint64": rt.AtomicUint64,
		"Bool": rt.AtomicBool, "Pointer": rt.AtomicPointer,
	}[typ]
	const alias = "if simAliases { if own := simLend(%[2]s); own != nil { defer simTakeBack(%[2]s, own, %[4]s); *(*simPointer)(simPointer(&%[2]s)) = own } }"
	return fmt.Sprintf("simCall(%d, simPointer(%s), %d); "+alias, op, args[0], kind, args[len(args)-1])
}

func (t *tree) giveBody(path string, fn *ast.FuncDecl) {
	name := fn.Name.Name
	parts := atomicFunc.FindStringSubmatch(name)
	if parts == nil || fn.Body != nil {
		t.failf("%s: unknown atomic operation %s", path, name)
		return
	}
	args := names(fn.Type.Params)
	forward := fmt.Sprintf("raw%s(%s)", name, strings.Join(args, ", "))
	if fn.Type.Results != nil {
		forward = "return " + forward
	}
	end := offset(fn.End())
	t.splice(path, span{end, end}, fmt.Sprintf(" { %s; %s }", atomicCall(atomicOps[parts[1]], args, parts[2]), forward))

	raw := "func raw" + string(t.open(path).text[offset(fn.Name.Pos()):end])
	if parts[2] != "Pointer" {
		raw = "//go:noescape\n" + raw
	}
	t.appendTo(path, raw)
}

func (t *tree) callRaw(path string, fn *ast.FuncDecl) {
	ast.Inspect(fn.Body, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && atomicFunc.MatchString(id.Name) {
			t.splice(path, span{offset(id.Pos()), offset(id.Pos())}, "raw")
		}
		return true
	})
}

// patchAccesses supplies the hooks that the compiler's -race flag calls before
// each access to memory that may be shared. In a real -race build the detector
// sees the access as well, unless the engine makes it.
func patchAccesses(t *tree) {
	t.add("runtime/sim_norace.go", "runtime/sim_race.go")
	t.replace("runtime/race.go", "RaceErrors", "return int(n)", "$0 - simRacesClaimed()")
	// The detector would otherwise fail the process for races that a test expected.
	t.enter("runtime/race.go", "racefini", "if simRacesClaimed() > 0 && RaceErrors() == 0 { return }")

	const amd64, arm64 = "runtime/race_amd64.s", "runtime/race_arm64.s"
	const entry = `(?m)^TEXT\s+runtime·race(read|write|readrange|writerange)<ABIInternal>\(SB\).*$`
	t.substitute(amd64, entry, "$0; CMPB runtime·simRunning(SB), $$0; JEQ 2(PC); JMP runtime·sim_race${1}<ABIInternal>(SB)")
	t.substitute(arm64, entry, "$0; MOVBU runtime·simRunning(SB), R10; CBZ R10, 2(PC); JMP runtime·sim_race${1}<ABIInternal>(SB)")
	t.substitute(amd64, `(?m)^TEXT\s+racecalladdr<>.*$`, "$0; CMPB (g_simG+simG_simBlind)(R14), $$0; JNE ret")
	t.substitute(arm64, `(?m)^TEXT\s+racecalladdr<>.*\n\s*load_g`, "$0; MOVBU (g_simG+simG_simBlind)(g), R10; CBNZ R10, ret")
	t.substitute(amd64, `(?m)^racecallatomic_ok:`, "$0 CMPB (g_simG+simG_simBlind)(R14), $$0; JNE racecallatomic_ignore")
	t.substitute(arm64, `(?m)^racecallatomic_ok:`, "$0 load_g; MOVBU (g_simG+simG_simBlind)(g), R10; CBNZ R10, racecallatomic_ignore")
}
