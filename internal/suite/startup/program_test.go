package startup

import (
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"fmt"
	"hash/fnv"
	"hash/maphash"
	"maps"
	oldrand "math/rand"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/racelab/racelab/sim"
)

// This file is the program. The tests run it in other processes of this binary.

const (
	envPlay = "STARTUP_PLAY" // set for those processes
	envFile = "STARTUP_FILE" // a file to which TestMain writes a key
)

var (
	startedAt = time.Now()
	startPid  = os.Getpid()

	readings = []string{
		fmt.Sprint(startedAt.UnixNano(), startPid, oldrand.Int63(), rand.Uint64(), cryptorand.Text()),
		fmt.Sprint(maphash.String(maphash.MakeSeed(), "x"), mapOrder(5), mapOrder(100), cpuTime()),
	}

	certificate = func() *x509.Certificate {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour)}
		der, _ := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
		parsed, _ := x509.ParseCertificate(der)
		return parsed
	}()
)

func mapOrder(size int) []int {
	set := map[int]bool{}
	for i := range size {
		set[i] = true
	}
	return slices.Collect(maps.Keys(set))
}

func cpuTime() []string {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", startPid))
	if err != nil {
		return nil
	}
	return strings.Fields(string(stat))[13:15]
}

func TestMain(m *testing.M) {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	named := filepath.Join(os.TempDir(), fmt.Sprint("startup-", os.Getpid(), "-", rand.Int()))
	must(os.Mkdir(named, 0o700))
	defer func() { must(os.Remove(named)) }()
	if path := os.Getenv(envFile); path != "" {
		must(os.WriteFile(path, []byte(cryptorand.Text()), 0o600))
	}

	server := httptest.NewServer(http.NotFoundHandler())
	response, err := (&http.Client{Timeout: time.Minute}).Get(server.URL)
	must(err)
	must(response.Body.Close())
	server.Close()
	for until := time.Now().UnixMilli() + 10; time.Now().UnixMilli() < until; {
		time.Sleep(4 * time.Millisecond)
	}
	readings = append(readings, fmt.Sprint(rand.Int()))
	m.Run()
}

// deposits takes steps that depend on every reading.
func deposits(deposit func(*atomic.Int64)) func(*sim.T) {
	return func(t *sim.T) {
		digest := fnv.New64()
		_, _ = fmt.Fprint(digest, readings, time.Since(startedAt))
		time.Sleep(time.Duration(digest.Sum64() >> 24))
		var balance atomic.Int64
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { deposit(&balance) })
		}
		if wg.Wait(); balance.Load() != 2 {
			t.Fatal("a deposit was lost")
		}
	}
}

func played(t *testing.T) {
	if os.Getenv(envPlay) == "" {
		t.Skip("another test runs this")
	}
}

func TestPlayLostUpdate(t *testing.T) {
	played(t)
	sim.Check(t, deposits(func(n *atomic.Int64) { n.Store(n.Load() + 1) }))
}

func TestPlayHash(t *testing.T) {
	played(t)
	fmt.Println("hash", sim.Replay(t, "1", deposits(func(n *atomic.Int64) { n.Add(1) })).Hash)
}

func TestPlayGenerator(t *testing.T) {
	played(t)
	fmt.Println("drawn", oldrand.New(oldrand.NewSource(startedAt.UnixNano())).Int(), readings[2])
}
