package runtime

// Start-up is what the main goroutine does before testing.M.Run. Its wall clock,
// pid and random numbers follow from five words, which another process can be given.

import (
	"internal/bytealg"
	"internal/chacha8rand"
	"unsafe"
)

type SimStartUpAct struct {
	Function string
	What     uint16
	Name     string
}

const (
	simInstantWord = iota
	simPidWord
	simNoiseWord
	simSecretWord // and the next
	simWords      = simSecretWord + 2
)

const (
	simReadingTime = 1000

	// The wall clock counts readings and sleeps. It catches up with any other wait in steps this long.
	simCatchUp = 5e9

	// After so many readings it is a program at work, whose clock must keep time.
	simMostReadings = 1 << 12

	simMostActs = 1 << 14
)

// simStartUp is the main goroutine's. The others only compare g with their own.
var simStartUp struct {
	g       guintptr // 0 before and after start-up
	decided bool
	words   [simWords]uint64
	began   int64 // by nanotime

	readings, slept, caughtUp int64

	// These begin again with each init function, so that one's draws do not shift another's.
	function     string
	noise, walks uint64
	secrets      chacha8rand.State
	read         uint16 // since the last entry of acts
	drew         bool   // since it last seeded a generator

	acts []SimStartUpAct
}

func SimStartUp() ([]uint64, []SimStartUpAct) { return simStartUp.words[:], simStartUp.acts }

//go:linkname simStartingUp
//go:nosplit
func simStartingUp() bool { return simStartUp.g.ptr() == getg() }

// simInBackground reports whether the caller belongs to no test and no world.
//
//go:linkname simInBackground
func simInBackground() bool { return getg().simTest == 0 && !simActive() }

// simStartUpEnters comes before each init function, and before main.
func simStartUpEnters(f func()) {
	s := &simStartUp
	if !s.decided {
		s.decided = true
		simBeginStartUp(gogetenv(simStartUpVariable))
	}
	if !simStartingUp() {
		return
	}
	simStartUpActs(0, "")
	s.function = funcname(findfunc(**(**uintptr)(unsafe.Pointer(&f))))
	var key uint64
	for i := range len(s.function) {
		key = simMix(key + uint64(s.function[i]))
	}
	s.noise, s.walks, s.drew = s.words[simNoiseWord]^key, key, false
	s.secrets.Init64([4]uint64{s.words[simSecretWord], s.words[simSecretWord+1], key})
}

func simBeginStartUp(given string) {
	s := &simStartUp
	if given == simOwnStartUp || given == simSteadyStartUp {
		sec, nsec, _ := time_now()
		now := uint64(sec*1e9 + int64(nsec))
		s.words = [simWords]uint64{now, 0, rand(), rand(), rand()}
		names := firstmoduledata.funcnametab
		if given == simSteadyStartUp || bytealg.IndexString(unsafe.String(&names[0], len(names)), simBaseOption) >= 0 {
			s.words[simInstantWord], s.words[simNoiseWord] = now-now%simSteadyUnit, 0
		}
	} else if !simParseWords(given, &s.words) {
		s.words = [simWords]uint64{}
		return
	}
	s.began = nanotime()
	s.g.set(getg())
}

// simParseWords reads hexadecimal numbers with dashes between them.
func simParseWords(text string, words *[simWords]uint64) bool {
	n := 0
	for i := range len(text) {
		digit := bytealg.IndexByteString("0123456789abcdef", text[i])
		switch {
		case digit >= 0:
			words[n] = words[n]<<4 | uint64(digit)
		case text[i] == '-' && n+1 < simWords:
			n++
		default:
			return false
		}
	}
	return n+1 == simWords
}

//go:linkname simStartUpEnds
func simStartUpEnds() {
	simStartUpActs(0, "")
	simStartUp.g = 0
}

// simStartUpActs notes what start-up has read so far, and then what it does, unless that is 0.
//
//go:linkname simStartUpActs
func simStartUpActs(what uint16, name string) {
	s := &simStartUp
	if !simStartingUp() || len(s.acts) >= simMostActs {
		return
	}
	if s.read != 0 {
		s.acts = append(s.acts, SimStartUpAct{s.function, s.read, ""})
		s.read = 0
	}
	if what != 0 {
		s.acts = append(s.acts, SimStartUpAct{s.function, what, name})
	}
}

// simStartUpNow has the real monotonic reading, so that timeouts and time.Since stay true.
func simStartUpNow() (sec int64, nsec int32, mono int64) {
	s := &simStartUp
	s.read |= simReadClock
	s.readings++
	mono = nanotime()
	passed := s.readings*simReadingTime + s.slept + s.caughtUp
	lag := max(mono-s.began-passed, 0)
	if s.readings < simMostReadings {
		lag -= lag % simCatchUp
	}
	s.caughtUp += lag
	wall := simStartUpInstant() + passed + lag
	return wall / 1e9, int32(wall % 1e9), mono
}

//go:linkname simStartUpInstant
func simStartUpInstant() int64 { return int64(simStartUp.words[simInstantWord]) }

//go:linkname simStartUpPid
func simStartUpPid(real int) int {
	s := &simStartUp
	s.read |= simReadPid
	if s.words[simPidWord] == 0 {
		s.words[simPidWord] = uint64(real)
	}
	return int(s.words[simPidWord])
}

func simStartUpNumber() uint64 {
	s := &simStartUp
	s.read, s.drew = s.read|simDrewNumber, true
	s.noise += 0x9e3779b97f4a7c15
	return simMix(s.noise)
}

func simStartUpSecret() uint64 {
	s := &simStartUp
	s.read, s.drew = s.read|simDrewSecret, true
	for {
		if x, ok := s.secrets.Next(); ok {
			return x
		}
		s.secrets.Refill()
	}
}

// simSeedVaries reports whether start-up is seeding a generator in a way that would differ in each
// real process: with the time in some unit, or with a long number right after a random draw.
//
//go:linkname simSeedVaries
func simSeedVaries(words ...uint64) (varies bool) {
	const hour, long = 3600e9, 1 << 32
	s := &simStartUp
	if !simStartingUp() {
		return false
	}
	for _, word := range words {
		varies = varies || s.drew && word+long > 2*long
		for unit := uint64(1); unit <= 1e9; unit *= 1000 {
			varies = varies || word-(s.words[simInstantWord]-hour)/unit < 2*hour/unit
		}
	}
	s.drew = false
	return varies
}
