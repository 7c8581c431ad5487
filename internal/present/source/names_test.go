package source

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/internal/model/trace"
)

func TestALineNamesItsOneCandidate(t *testing.T) {
	for _, c := range []struct {
		line string
		op   trace.Op
		want string
	}{
		{"s.mu.Lock()", trace.OpLock, "s.mu"},
		{"s.mu.Lock()", trace.OpUnlock, ""},
		{"if s.unacked.Add(-1) == 0 && s.waiting.Load() { close(s.done) }", trace.OpAdd, "s.unacked"},
		{"if s.unacked.Add(-1) == 0 && s.waiting.Load() { close(s.done) }", trace.OpClose, "s.done"},
		{"a.Store(a.Load() + b.Load())", trace.OpLoad, ""},
		{"atomic.CompareAndSwapUint32(&s.state, 0, 1)", trace.OpCompareAndSwap, "s.state"},
		{"out <- <-ctx.Done()", trace.OpRecv, "ctx.Done()"},
		{"out <- <-ctx.Done()", trace.OpSend, "out"},
		{"for range jobs {}", trace.OpRecv, "jobs"},
		{"s.pending[id] = state", trace.OpMapWrite, "s.pending"},
		{"s.count++", trace.OpWrite, "s.count"},
		{"s.head = &node{next: s.head}", trace.OpWrite, ""},
		{"if !s.closed {}", trace.OpRead, "s.closed"},
		{"if s.count > s.limit {}", trace.OpRead, ""},
		{"not Go", trace.OpRead, ""},
	} {
		assert.Equal(t, c.want, parse("package p\nfunc f() {\n"+c.line+"\n}").name(use{3, c.op}), "%v in %s", c.op, c.line)
	}
}
