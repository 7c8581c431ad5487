package raftkv_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/anishathalye/porcupine"

	"github.com/racelab/racelab/examples/raftkv"
)

// access is a put, or a get with the value that it returned.
type access struct {
	put        bool
	key, value string
}

const unfinished = math.MaxInt64

// history records what clients saw. It orders events by a counter, since
// virtual time stands still while code runs.
type history struct {
	mu     sync.Mutex
	events int64
	ops    []porcupine.Operation
}

func (h *history) now() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events++
	return h.events
}

// do performs an access and records it.
func (h *history) do(client int, c *raftkv.Client, a access) (err error) {
	call := h.now()
	if a.put {
		err = c.Put(a.key, a.value)
	} else {
		a.value, err = c.Get(a.key)
	}
	end := h.now()
	if err != nil {
		if !a.put {
			return err
		}
		end = unfinished
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{ClientId: client, Input: a, Call: call, Return: end})
	return err
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		a := input.(access)
		return a.put || a.value == state, a.value
	},
}

// violation returns the first read of a key that no order of the operations
// explains, with what came just before it, or "". The clients must have finished.
func (h *history) violation(key string) string {
	var ops []porcupine.Operation
	seen := map[string]bool{}
	for _, op := range h.ops {
		if a := op.Input.(access); a.key == key {
			ops = append(ops, op)
			seen[a.value] = seen[a.value] || !a.put
		}
	}
	// A failed put that nobody read may as well never have happened, and each one
	// that stays doubles the search.
	ops = slices.DeleteFunc(ops, func(op porcupine.Operation) bool {
		return op.Return == unfinished && !seen[op.Input.(access).value]
	})
	if porcupine.CheckOperations(register, ops) {
		return ""
	}
	for i, last := range ops {
		// Keep every put, as a get may return one that ends later.
		prefix := slices.Concat(ops[:i+1], slices.DeleteFunc(slices.Clone(ops[i+1:]), isGet))
		if isGet(last) && !porcupine.CheckOperations(register, prefix) {
			return describe(ops[max(i-3, 0) : i+1])
		}
	}
	return describe(ops)
}

func isGet(op porcupine.Operation) bool { return !op.Input.(access).put }

func describe(ops []porcupine.Operation) string {
	var lines []string
	for _, op := range ops {
		a := op.Input.(access)
		verb := map[bool]string{true: "put", false: "got"}[a.put]
		lines = append(lines, fmt.Sprintf("client %d %s %s = %q", op.ClientId+1, verb, a.key, a.value))
	}
	return strings.Join(lines, "\n")
}
