package controller_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/controller"
	"github.com/racelab/racelab/components/defect"
)

// failureFlag lets an assertion be tried without failing the test.
type failureFlag bool

func (f *failureFlag) Errorf(string, ...any) { *f = true }

func TestFailoverOnLoopback(t *testing.T) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	start := func(run func(context.Context, net.Listener) error, ln net.Listener) {
		running.Go(func() { assert.NoError(t, run(t.Context(), ln)) })
	}
	var coordinator controller.Coordinator
	coordinatorListener := listen(t)
	start(coordinator.Serve, coordinatorListener)
	config := selfSigned(t)
	var brokers []*controller.Broker
	for id := range int32(3) {
		ln := listen(t)
		b, err := controller.NewBroker(controller.Config{ID: id, Advertise: ln.Addr().String(), Coordinator: coordinatorListener.Addr().String(), TLS: config})
		require.NoError(t, err)
		brokers = append(brokers, b)
		start(b.Run, ln)
	}
	awaitCluster := func(epoch int32, leaders map[controller.Partition]int32) {
		check := func(t assert.TestingT) {
			elected, _ := coordinator.Controller()
			for id, b := range brokers {
				status := b.Status()
				assert.Equal(t, controller.Metadata{Controller: elected, Epoch: epoch, Brokers: []int32{0, 1, 2}, Leaders: leaders}, status.Metadata)
				assert.Equal(t, leaders, status.Replicas)
				if int32(id) == elected {
					assert.Equal(t, 3, status.Senders)
				} else {
					assert.Zero(t, status.Senders)
					assert.Empty(t, status.Sensors)
				}
			}
		}
		settled := func() bool {
			var failed failureFlag
			check(&failed)
			return !bool(failed)
		}
		if !assert.Eventually(t, settled, time.Minute, 5*time.Millisecond) {
			check(t)
			t.FailNow()
		}
	}

	// So many partitions make requests that are larger than the transport's buffer.
	leaders := make(map[controller.Partition]int32)
	var replicas [][]int32
	for i := range int32(500) {
		replicas = append(replicas, []int32{i % 3, (i + 1) % 3, (i + 2) % 3})
		leaders[controller.Partition{Topic: "orders", Index: i}] = i % 3
	}
	require.NoError(t, coordinator.CreateTopic("orders", replicas...))
	awaitCluster(1, leaders)

	first, _ := coordinator.Controller()
	coordinator.Expire(first)
	awaitCluster(2, leaders)

	require.NoError(t, coordinator.DeleteTopic("orders"))
	awaitCluster(2, map[controller.Partition]int32{})
}

func TestBadConfig(t *testing.T) {
	for want, spoil := range map[string]func(*controller.Config){
		`unknown defect "skip-clean-up"`: func(c *controller.Config) { c.Defects = defect.Set{"skip-clean-up"} },
		"is negative":                    func(c *controller.Config) { c.ID = -1 },
		"is not host:port":               func(c *controller.Config) { c.Advertise = "b1" },
		"set Config.Coordinator":         func(c *controller.Config) { c.Coordinator = "" },
		"set Config.TLS":                 func(c *controller.Config) { c.TLS = nil },
	} {
		config := controller.Config{Advertise: "b1:9093", Coordinator: "zk:2181", TLS: &tls.Config{}}
		spoil(&config)
		_, err := controller.NewBroker(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadTopic(t *testing.T) {
	var coordinator controller.Coordinator
	require.NoError(t, coordinator.CreateTopic("orders", []int32{1}))
	assert.ErrorContains(t, coordinator.CreateTopic("orders", []int32{2}), "already exists")
	assert.ErrorContains(t, coordinator.CreateTopic("empty"), "at least one partition")
	assert.ErrorContains(t, coordinator.DeleteTopic("empty"), "does not exist")
}

func listen(t *testing.T) net.Listener {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return ln
}

func selfSigned(t *testing.T) *tls.Config {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(leaf)
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
}
