package testbin

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
)

// closingTime is what a host's TestMain has to tidy up.
const closingTime = 5 * time.Second

// Hosts are processes of adopted binaries that explore one unit after another. They may be used concurrently.
type Hosts struct {
	MostIdle int

	mutex sync.Mutex
	idle  []*host // oldest first
}

type host struct {
	*process
	binary   *Binary
	requests *os.File
}

// Run is Binary.Run for one unit. Calls for one binary may differ only in what the request holds.
func (hs *Hosts) Run(ctx context.Context, b *Binary, call Call, request protocol.Request, handle func(protocol.Event)) (Exit, error) {
	h, err := hs.take(ctx, b, call, request)
	if err != nil {
		return Exit{}, err
	}
	go func() { _ = json.NewEncoder(h.requests).Encode(request) }() // follow notices a host that has died

	isClean := true // a run that fails, or meets the real world, may leave anything behind
	exit, err := h.follow(call.Kill, func(e protocol.Event) {
		isClean = isClean && !slices.Contains([]protocol.EventType{protocol.Suspect, protocol.Found, protocol.Misuse, protocol.Late}, e.Type) &&
			(e.Type != protocol.Skipped || e.Itself)
		handle(e)
	})
	if exit.goesOn && !exit.Failed && isClean && err == nil {
		h = hs.keep(h)
	}
	if h != nil {
		h.retire()
	}
	return exit, err
}

// keep returns the host that has to make room, or nil.
func (hs *Hosts) keep(h *host) (oldest *host) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if hs.idle = append(hs.idle, h); len(hs.idle) > hs.MostIdle {
		oldest, hs.idle = hs.idle[0], hs.idle[1:]
	}
	return oldest
}

func (hs *Hosts) take(ctx context.Context, b *Binary, call Call, request protocol.Request) (*host, error) {
	hs.mutex.Lock()
	defer hs.mutex.Unlock()
	if i := slices.IndexFunc(hs.idle, func(h *host) bool { return h.binary == b }); i >= 0 {
		h := hs.idle[i]
		hs.idle = slices.Delete(hs.idle, i, i+1)
		return h, nil
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdin.Close() }()
	call.Run = protocol.RunPattern(protocol.HostTest)
	call.Env = append(slices.DeleteFunc(slices.Clone(call.Env), func(entry string) bool { return slices.Contains(request.Env, entry) }), protocol.EnvHost+"=1")
	p, err := b.start(ctx, call, stdin)
	if err != nil {
		_ = requests.Close()
		return nil, err
	}
	return &host{p, b, requests}, nil
}

// retire waits for the host's end, since the next one's TestMain may want the same port or container.
func (h *host) retire() {
	_ = h.requests.Close()
	kill := time.AfterFunc(closingTime, func() { _ = h.cmd.Process.Kill() })
	<-h.ended
	kill.Stop()
	h.tidy()
}

// Close ends the hosts. No Run may be under way.
func (hs *Hosts) Close() {
	for _, h := range hs.idle {
		h.retire()
	}
	hs.idle = nil
}
