package plain

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var setUp bool

func TestMain(m *testing.M) {
	setUp = true
	started := time.Now()
	before := runtime.NumGoroutine()
	code := m.Run()
	for os.Getenv("PLAIN_AWAIT") != "" && runtime.NumGoroutine() > before {
		if time.Sleep(time.Millisecond); time.Since(started) > 30*time.Second {
			panic("a goroutine is left")
		}
	}
	fmt.Println("torn down; PLAIN_SETTING =", os.Getenv("PLAIN_SETTING") != "")
	os.Exit(code)
}

func TestPassMain(t *testing.T) {
	if !setUp {
		t.Fatal("TestMain did not run")
	}
}

func TestPassSubtests(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var order []string
	note := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		order = append(order, what)
	}
	t.Cleanup(func() {
		if t.Context().Err() == nil || !slices.Equal(order, []string{"serial", "body", "parallel", "parallel", "cleanup"}) {
			t.Errorf("order %v, context %v", order, t.Context().Err())
		}
	})
	t.Cleanup(func() { note("cleanup") })
	meet := make(chan bool)
	t.Run("send", func(t *testing.T) { t.Parallel(); meet <- true; note("parallel") })
	t.Run("receive", func(t *testing.T) { t.Parallel(); <-meet; note("parallel") })
	t.Run("skipped", func(t *testing.T) { t.Skip("not today"); note("skipped") })
	t.Run("serial", func(t *testing.T) {
		if t.Name() != "TestPassSubtests/serial" {
			t.Error(t.Name())
		}
		note("serial")
	})
	note("body")
}

func TestPassTempDirAndSetenv(t *testing.T) {
	file := filepath.Join(t.TempDir(), "once")
	if _, err := os.Stat(file); err == nil || os.Getenv("PLAIN_SETTING") != "" {
		t.Fatal("an earlier run left something")
	}
	t.Setenv("PLAIN_SETTING", "on")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestPassHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()
	response, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "hello" {
		t.Fatalf("got %q", body)
	}
}

func TestPassSynctest(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			if name != "first" {
				t.Parallel()
			}
			synctest.Test(t, func(t *testing.T) {
				if start := time.Now(); !start.Equal(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)) {
					t.Fatalf("the bubble starts at %v", start)
				}
				fired := false
				time.AfterFunc(time.Minute, func() { fired = true })
				time.AfterFunc(90*time.Second, func() { panic("a timer outlived its bubble") })
				time.Sleep(time.Minute)
				if synctest.Wait(); !fired {
					t.Fatal("Wait did not wait")
				}
			})
		})
	}
	time.Sleep(time.Hour)
}

func TestPassLeavingWatchdog(t *testing.T) {
	go func() {
		time.Sleep(time.Second)
		panic("the process should have ended")
	}()
}

func TestPassLeaking(t *testing.T) { go func() { select {} }() }

func TestPassUnlessStalled(t *testing.T) {
	done := make(chan bool, 1)
	timeout := time.After(time.Second)
	go func() { done <- true }()
	select {
	case <-done:
	case <-timeout:
		t.Fatal("timed out")
	}
}

func TestPassOwnT(t *testing.T) {
	mock := new(testing.T)
	if mock.Fail(); !mock.Failed() {
		t.Fatal("the mock did not fail")
	}
}
