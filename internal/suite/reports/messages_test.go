package reports

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// exchange returns the report of a run that makes one request three times and then fails.
// By then HTTP/2 sends its headers as references to the earlier ones.
func exchange(t *testing.T, overHTTP2 bool, contentType string, handle http.HandlerFunc) string {
	var protocols http.Protocols
	protocols.SetHTTP1(!overHTTP2)
	protocols.SetUnencryptedHTTP2(overHTTP2)
	return failure(t, func(t *sim.T) {
		t.Node("db", func() { _ = (&http.Server{Handler: handle, Protocols: &protocols}).ListenAndServe() })
		t.Settle()
		client := &http.Client{Transport: &http.Transport{Protocols: &protocols}}
		for range 3 {
			reply, err := client.Post("http://db/shop.Orders/Put", contentType, strings.NewReader("order"))
			require.NoError(t, err)
			_, _ = io.Copy(io.Discard, reply.Body)
		}
		t.Fail()
	}, sim.Runs(1)).Report
}

func TestMessagesHaveNames(t *testing.T) {
	conflict := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusConflict)
	}
	assert.Contains(t, exchange(t, false, "text/plain", conflict), "db -> test: 409 Conflict to POST /shop.Orders/Put (")
	assert.Contains(t, exchange(t, true, "text/plain", conflict), "db -> test: 409 to POST /shop.Orders/Put (")

	unavailable := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "14")
	}
	assert.Contains(t, exchange(t, true, "application/grpc", unavailable), "db -> test: Unavailable to gRPC /shop.Orders/Put (")
}
