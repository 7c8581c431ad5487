package httpretry

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

func TestRetriesAcrossAPartition(t *testing.T) {
	sim.Check(t, payThroughAPartition, sim.Base(1), sim.Runs(100),
		sim.MustReach("payment retried", "retry of a payment that had been made"))
}

func TestDeterministic(t *testing.T) {
	determinism.Check(t, payThroughAPartition)
}

// payThroughAPartition requires that each payment is made exactly once, though
// the network loses requests, responses and whole connections.
func payThroughAPartition(t *sim.T) {
	payments := rapid.IntRange(1, 4).Draw(t.Rapid(), "payments")
	cutAfter := time.Duration(rapid.IntRange(0, 100).Draw(t.Rapid(), "cut after ms")) * time.Millisecond
	network := simnet.New(t, simnet.Latency(time.Millisecond, 20*time.Millisecond))

	bank := &bank{receipts: make(map[string]int)}
	t.Node("bank", func() {
		server := &http.Server{Addr: ":443", Handler: bank, TLSConfig: simnet.ServerTLS("bank"), ErrorLog: log.New(io.Discard, "", 0)}
		require.NoError(t, server.ListenAndServeTLS("", ""))
	})

	receipts := make(chan string, payments)
	t.Node("shop", func() {
		client := &http.Client{Timeout: time.Second, Transport: &http.Transport{
			TLSClientConfig:   simnet.ClientTLS(),
			ForceAttemptHTTP2: true,
			// Without pings, retries would queue on the dead connection.
			HTTP2: &http.HTTP2Config{SendPingTimeout: time.Second, PingTimeout: time.Second},
		}}
		for i := range payments {
			go func() { receipts <- payWithRetries(t, client, fmt.Sprint("order-", i)) }()
		}
	})

	time.Sleep(cutAfter)
	network.Partition("bank")
	time.Sleep(5 * time.Second)
	network.Heal()

	var got, want []string
	for i := range payments {
		select {
		case receipt := <-receipts:
			got, want = append(got, receipt), append(want, fmt.Sprint("HTTP/2.0 receipt ", i+1))
		case <-time.After(30 * time.Second):
			t.Fatalf("only %d of %d payments ended after the network healed", i, payments)
		}
	}
	require.ElementsMatch(t, want, got)
}

func payWithRetries(t *sim.T, client *http.Client, order string) string {
	for attempt := 1; ; attempt++ {
		receipt, err := pay(client, order)
		if err == nil {
			probe.Sometimes("payment retried", attempt > 1)
			return receipt
		}
		t.Logf("%s, attempt %d: %v", order, attempt, err)
		time.Sleep(500 * time.Millisecond)
	}
}

func pay(client *http.Client, order string) (receipt string, err error) {
	resp, err := client.Post("https://bank/"+order, "", nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

// bank numbers its payments, and answers a repeated order with its old receipt.
type bank struct {
	mu       sync.Mutex
	paid     int
	receipts map[string]int
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, repeated := b.receipts[r.URL.Path]
	probe.Sometimes("retry of a payment that had been made", repeated)
	if !repeated {
		b.paid++
		b.receipts[r.URL.Path] = b.paid
	}
	_, _ = fmt.Fprint(w, r.Proto, " receipt ", b.receipts[r.URL.Path])
}
