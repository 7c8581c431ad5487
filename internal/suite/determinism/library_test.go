package determinism

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"expvar"
	"io"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/simnet"
)

// ownSource is read by the first run of a process only.
var ownSource = sync.OnceValues(func() ([]byte, error) { return os.ReadFile("library_test.go") })

// fetch has two clients call a server at once, through a proxy if asked.
func fetch(o *observer, start func(*httptest.Server), proxied bool) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+r.URL.Path)
	}))
	start(server)
	defer server.Close()
	address := server.URL
	if proxied {
		target, err := url.Parse(address)
		require.NoError(o, err)
		proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
		defer proxy.Close()
		address = proxy.URL
	}
	together(2, func(i int) {
		response, err := server.Client().Get(address + "/" + "ab"[i:])
		require.NoError(o, err)
		text, err := io.ReadAll(response.Body)
		o.see(string(text), err, response.Body.Close())
	})
}

// Each package that may have points inside has a program here.
var libraryPrograms = []program{
	{name: "library: files", run: func(o *observer) {
		dir, err := os.MkdirTemp("", "determinism")
		require.NoError(o, err)
		defer func() { o.see(os.RemoveAll(dir)) }()
		together(3, func(i int) {
			path := filepath.Join(dir, "a", "file")
			o.see(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte{byte(i)}, 0o600))
			text, err := os.ReadFile(path)
			o.see(text, err)
		})
	}},
	{name: "library: what is loaded once", run: func(o *observer) {
		together(2, func(i int) {
			text, err := ownSource()
			o.see(i, len(text) > 0, err, mime.TypeByExtension(".png"))
		})
	}},
	{name: "library: contexts", run: func(o *observer) {
		parent, cancel := context.WithTimeout(o.Context(), time.Second)
		together(3, func(i int) {
			child, stop := context.WithCancel(parent)
			defer stop()
			if i == 0 {
				cancel()
			}
			o.see(i, parent.Err(), child.Err(), context.Cause(child))
		})
		cancel()
	}},
	{name: "library: pipes and logs", run: func(o *observer) {
		r, w := io.Pipe()
		near, far := net.Pipe()
		logger := slog.New(slog.NewJSONHandler(w, nil))
		go func() { _, _ = io.Copy(near, r); _ = near.Close() }()
		go func() { together(3, func(i int) { logger.Info("line", "i", i) }); _ = w.Close() }()
		text, err := io.ReadAll(far)
		o.see(string(text), err)
	}},
	{name: "library: database", run: func(o *observer) {
		db := sql.OpenDB(countingDriver{new(expvar.Int)})
		db.SetMaxOpenConns(2)
		together(3, func(i int) {
			result, err := db.ExecContext(o.Context(), "add")
			require.NoError(o, err)
			n, _ := result.RowsAffected()
			o.see(i, n, db.Stats().OpenConnections)
		})
		o.see(db.Close())
	}},
	{name: "library: HTTP through a proxy", run: func(o *observer) { fetch(o, (*httptest.Server).Start, true) }},
	{name: "library: HTTP/2 over TLS", run: func(o *observer) {
		fetch(o, func(s *httptest.Server) {
			s.EnableHTTP2 = true
			s.TLS = &tls.Config{Certificates: []tls.Certificate{simnet.Certificate("127.0.0.1")}}
			s.StartTLS()
		}, false)
	}},
}

// countingDriver is a database, and a connection to it, that counts its statements.
type countingDriver struct{ n *expvar.Int }

func (d countingDriver) Connect(context.Context) (driver.Conn, error) { return &d, nil }
func (countingDriver) Driver() driver.Driver                          { return nil }
func (countingDriver) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (countingDriver) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (countingDriver) Close() error                                   { return nil }

func (d countingDriver) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	d.n.Add(1)
	return driver.RowsAffected(d.n.Value()), nil
}
