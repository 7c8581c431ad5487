package deep

import (
	"sync"

	"github.com/racelab/racelab/sim/probe"
)

// These keep their state in local variables, so nothing but the branches that they take shows how far a run has got.
var branchBugs = []Bug{
	{Name: "greeting", Kind: Branches, Program: greeting},
	{Name: "upgrade", Kind: Branches, Program: upgrade},
	{Name: "half-open", Kind: Branches, Program: halfOpen},
	{Name: "frame", Kind: Branches, Program: frame},
	{Name: "hand-over", Kind: Branches, Program: handOver},
}

// greeting is a server that ignores what comes out of turn, and starts again. It races once a client has got through nine commands.
func greeting(t T, fixed bool) {
	const hello, secure, login, secret, from, to, data, end, quit, commands = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	lines, done := make(chan int), make(chan bool)
	go func() {
		stage := 0
		for line := range lines {
			switch {
			case stage == 0 && line == hello:
				stage = 1
			case stage == 1 && line == secure:
				stage = 2
			case stage == 2 && line == login:
				stage = 3
			case stage == 3 && line == secret:
				stage = 4
			case stage == 4 && line == from:
				stage = 5
			case stage == 5 && line == to:
				stage = 6
			case stage == 6 && line == data:
				stage = 7
			case stage == 7 && line == end:
				stage = 8
			case stage == 8 && line == quit:
				stage = 9
			case stage < 9:
				stage = 0
			}
		}
		done <- stage == 9
	}()
	for range 12 {
		lines <- t.Draw(commands)
	}
	close(lines)
	if <-done {
		addTwice(t, fixed)
	}
}

// upgrade has only flags, and compares each header before it looks at them.
func upgrade(t T, fixed bool) {
	var get, host, connection, protocol, key, version, origin bool
	for range 8 {
		header := t.Draw(10)
		isGet, isHost, isConnection, isProtocol := header == 7, header == 2, header == 9, header == 0
		isKey, isVersion, isOrigin, isEnd := header == 4, header == 6, header == 3, header == 5
		switch {
		case isGet:
			get = true
		case isHost && get:
			host = true
		case isConnection && host:
			connection = true
		case isProtocol && connection:
			protocol = true
		case isKey && protocol:
			key = true
		case isVersion && key:
			version = true
		case isOrigin && version:
			origin = true
		case isEnd && origin:
			addTwice(t, fixed)
		}
	}
}

// halfOpen is a circuit breaker whose calls must fail and succeed in one pattern, after which two probes go out at once.
//
//nolint:staticcheck // each call has an outcome of its own
func halfOpen(t T, fixed bool) {
	call := func() (ok bool) { return !probe.Fault("call") }
	for range 40 { // the pattern starts late, where few runs have faults
		call()
	}
	if call() || call() || !call() {
		return // it never opened
	}
	if call() || !call() || !call() {
		return // the first trial did not fail
	}
	if call() || call() || call() || !call() {
		return // nor the second
	}
	if !call() || call() || !call() || call() {
		return
	}
	if call() || !call() || !call() || !call() || call() {
		return
	}
	addTwice(t, fixed)
}

// frame is a parser whose state is a function, over bytes that were drawn beforehand.
func frame(t T, fixed bool) {
	input := make([]byte, 10)
	for i := range input {
		input[i] = "$#:*-+\r\n"[t.Draw(8)]
	}
	state := parser(frameStart)
	for _, b := range input {
		var whole bool
		if state, whole = state(b); whole {
			addTwice(t, fixed)
		}
	}
}

type parser func(b byte) (next parser, whole bool)

func frameStart(b byte) (parser, bool)  { return expect(b == '*', frameCount) }
func frameCount(b byte) (parser, bool)  { return expect(b == '#', frameReturn) }
func frameReturn(b byte) (parser, bool) { return expect(b == '\r', frameLine) }
func frameLine(b byte) (parser, bool)   { return expect(b == '\n', frameBulk) }
func frameBulk(b byte) (parser, bool)   { return expect(b == '$', frameSign) }
func frameSign(b byte) (parser, bool)   { return expect(b == '-', frameDigit) }
func frameDigit(b byte) (parser, bool)  { return expect(b == ':', frameEnd) }
func frameEnd(b byte) (parser, bool)    { return frameStart, b == '+' }

func expect(ok bool, next parser) (parser, bool) {
	if !ok {
		return frameStart, false
	}
	return next, false
}

// handOver is a coordinator that hears from four members. The schedule alone decides in which order, and one order of eleven messages races.
func handOver(t T, fixed bool) {
	inbox := make(chan string, 16)
	var wg sync.WaitGroup
	for _, member := range []string{"old", "new", "left", "right"} {
		wg.Go(func() {
			for range 4 {
				inbox <- member
			}
		})
	}
	wg.Wait()
	next := func() string { return <-inbox }
	a, b, c, d, e, f, g, h, i, j, k := next(), next(), next(), next(), next(), next(), next(), next(), next(), next(), next()
	switch {
	case a != "new": // asks to lead
	case b != "right": // votes
	case c != "old": // objects
	case d != "new": // asks again
	case e != "left":
	case f != "left":
	case g != "old": // resigns
	case h != "right":
	case i != "new": // leads
	case j != "old": // writes once more
	case k != "left":
	default:
		addTwice(t, fixed)
	}
}
