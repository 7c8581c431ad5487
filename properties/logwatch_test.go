package properties

import (
	"context"
	"log/slog"

	"github.com/racelab/racelab/sim"
)

// watchedLogger is a testLogger that also shows each record, of any level, to watch.
func watchedLogger(t *sim.T, watch func(slog.Record)) *slog.Logger {
	return slog.New(watchedHandler{testLogger(t).Handler(), watch})
}

type watchedHandler struct {
	slog.Handler
	watch func(slog.Record)
}

func (h watchedHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h watchedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return watchedHandler{h.Handler.WithAttrs(attrs), h.watch}
}

func (h watchedHandler) Handle(ctx context.Context, r slog.Record) (err error) {
	if h.Handler.Enabled(ctx, r.Level) {
		err = h.Handler.Handle(ctx, r)
	}
	h.watch(r)
	return err
}

// logAttr returns the value of a record's attribute, or the zero Value.
func logAttr(r slog.Record, key string) (value slog.Value) {
	r.Attrs(func(a slog.Attr) bool {
		if a.Key == key {
			value = a.Value
		}
		return a.Key != key
	})
	return value
}
