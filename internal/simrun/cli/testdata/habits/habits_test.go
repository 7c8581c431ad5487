package habits

import (
	"bufio"
	"fmt"
	"io"
	"math/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	serverURL string
	votes     atomic.Int32
	logWriter *os.File
	logLines  = make(chan string)
)

func TestMain(m *testing.M) {
	serverURL = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { votes.Store(votes.Load() + 1) })).URL
	var logReader *os.File
	logReader, logWriter, _ = os.Pipe()
	go func() {
		for s := bufio.NewScanner(logReader); s.Scan(); {
			logLines <- s.Text()
		}
	}()
	if log := os.Getenv("HABITS_STARTS"); log != "" {
		if c, err := net.Dial("tcp", log); err == nil {
			_, _ = io.ReadAll(c)
		}
	}
	os.Exit(m.Run())
}

var accounts map[string]int

func TestHabitOpens(*testing.T) { accounts = map[string]int{} }

func TestHabitFollows(t *testing.T) {
	accounts["savings"] = 1
	count(t, true)
}

var isInstalled bool

func TestHabitInstalls(*testing.T) {
	isInstalled = exec.Command(os.Args[0], "-test.run=^$").Run() == nil
}

func TestHabitNeedsInstalled(t *testing.T) {
	if !isInstalled {
		t.Fatal("not installed")
	}
}

func vote() {
	if r, err := http.Get(serverURL); err == nil {
		_ = r.Body.Close()
	}
}

func TestHabitVotesOnce(t *testing.T) {
	before := votes.Load()
	if vote(); votes.Load() != before+1 {
		t.Fatal("the server did not hear it")
	}
}

func TestHabitReadsPipe(*testing.T) {
	fmt.Fprintln(logWriter, "hello")
	<-logLines
}

func TestHabitCallsOutside(*testing.T) {
	answered := make(chan bool)
	go func() {
		if c, err := net.Dial("tcp", os.Getenv("HABITS_SERVER")); err == nil {
			answered <- c.Close() == nil
		}
	}()
	<-answered
}

func TestHabitHangs(*testing.T) {
	if os.Getenv("RACELAB_PLAIN") == "" {
		<-make(chan int)
	}
}

func TestHabitBubbles(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			c, err := net.Dial("tcp", l.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			_, _ = io.WriteString(c, "hello")
			_ = c.Close()
		})
	}
}

func TestHabitLogsLate(t *testing.T) { go t.Log("too late") }

func TestHabitWalksMap(t *testing.T) {
	for first := range map[string]bool{"a": true, "b": true, "c": true} {
		if first == "c" {
			t.Fatal("c came first")
		}
		break
	}
}

func TestRareNumber(t *testing.T) {
	if rand.Intn(300) == 0 {
		t.Fatal("it drew nothing")
	}
}

func TestVotesTwice(t *testing.T) {
	before := votes.Load()
	if twice(vote); votes.Load() != before+2 {
		t.Fatal("a vote was lost")
	}
}
