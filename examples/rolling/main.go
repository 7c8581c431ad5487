// Command rolling is an ordinary service, which knows nothing of the simulator. It
// takes events over HTTP, and appends them to a file in batches and when it stops.
//
// Its test runs this main as three nodes, through a rolling restart.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var (
	listen     = flag.String("listen", ":8080", "the `address` to serve on")
	output     = flag.String("out", "events.log", "the `file` to append events to")
	flushEarly = flag.Bool("flush-early", false, "plant a bug: flush as shutdown begins, and not once the last request has ended")

	accepted = prometheus.NewCounter(prometheus.CounterOpts{Name: "events_accepted_total"})

	pending struct {
		sync.Mutex
		lines []byte
	}
)

func main() {
	flag.Parse()
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	prometheus.MustRegister(accepted)
	http.Handle("GET /metrics", promhttp.Handler())
	http.HandleFunc("POST /events/{id}", accept)

	if err := serve(); err != nil {
		slog.Error("stopped", "err", err)
		os.Exit(1)
	}
	slog.Info("stopped")
}

func serve() error {
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	server, failed := &http.Server{Addr: *listen, ReadHeaderTimeout: time.Minute}, make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	slog.Info("listening", "address", *listen)

	for batches := time.Tick(time.Second); ; {
		select {
		case err := <-failed:
			return err
		case <-batches:
			if err := flush(); err != nil {
				return err
			}
		case <-stopping.Done():
			if *flushEarly {
				return errors.Join(flush(), server.Shutdown(context.Background()))
			}
			return errors.Join(server.Shutdown(context.Background()), flush())
		}
	}
}

func accept(w http.ResponseWriter, r *http.Request) {
	pending.Lock()
	defer pending.Unlock()
	pending.lines = fmt.Appendln(pending.lines, r.PathValue("id"))
	accepted.Inc()
	w.WriteHeader(http.StatusAccepted)
}

func flush() error {
	pending.Lock()
	defer pending.Unlock()
	file, err := os.OpenFile(*output, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(pending.lines)
	pending.lines = nil
	return errors.Join(err, file.Close())
}
