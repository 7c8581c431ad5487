package main

import "time"

// module is a public test suite, at a fixed version.
type module struct {
	path     string        // with its version
	time     time.Duration // to explore for
	packages string        // "" is all of them
	leaveOut string        // a pattern for -test.skip: tests that would reach beyond their own servers
}

const brief = 8 * time.Second

// Read a suite before you add it: a test that fails in every schedule is also run outside the simulation.
var modules = []module{
	{path: "code.cloudfoundry.org/lager/v3@v3.93.0", time: 2 * brief, packages: ". ./chug ./lagerctx ./lagerflags ./internal/..."},
	{path: "github.com/alicebob/miniredis/v2@v2.40.0", time: 4 * brief, packages: ". ./server"},
	{path: "github.com/alitto/pond/v2@v2.7.1", time: 2 * brief, packages: ". ./internal/..."},
	{path: "github.com/asaskevich/EventBus@v0.0.0-20200907212545-49d423059eef", time: brief},
	{path: "github.com/benbjohnson/clock@v1.3.5", time: brief},
	{path: "github.com/cskr/pubsub/v2@v2.0.2", time: brief},
	{path: "github.com/destel/rill@v0.9.0", time: brief, packages: "."},
	{path: "github.com/dgraph-io/ristretto/v2@v2.4.2", time: 4 * brief, packages: "."},
	{path: "github.com/djherbis/stream@v1.5.1", time: brief},
	{path: "github.com/eapache/go-resiliency@v1.7.0", time: brief},
	{path: "github.com/emersion/go-smtp@v0.26.0", time: 2 * brief, packages: "."},
	{path: "github.com/fsnotify/fsnotify@v1.10.1", time: 3 * brief, packages: "."},
	{path: "github.com/gammazero/workerpool@v1.3.0", time: brief},
	{path: "github.com/gliderlabs/ssh@v0.3.8", time: 2 * brief, packages: "."},
	{path: "github.com/go-chi/chi/v5@v5.5.0", time: 2 * brief, packages: ". ./middleware"},
	{path: "github.com/go-co-op/gocron/v2@v2.23.2", time: 5 * brief, packages: "."},
	{path: "github.com/gorilla/websocket@v1.5.3", time: 2 * brief, packages: "."},
	{path: "github.com/graph-gophers/dataloader/v7@v7.1.0", time: brief, packages: "."},
	{path: "github.com/hashicorp/golang-lru/v2@v2.0.7", time: 2 * brief},
	{path: "github.com/hashicorp/memberlist@v0.7.0", time: 4 * brief, packages: ".", leaveOut: "ResolveAddr"},
	{path: "github.com/hashicorp/yamux@v0.1.2", time: 4 * brief},
	{path: "github.com/jackc/puddle/v2@v2.2.4", time: 2 * brief},
	{path: "github.com/jellydator/ttlcache/v3@v3.4.1", time: brief, packages: "."},
	{path: "github.com/jonboulle/clockwork@v0.5.0", time: brief},
	{path: "github.com/mochi-mqtt/server/v2@v2.7.9", time: 5 * brief, packages: ". ./listeners"},
	{path: "github.com/oklog/run@v1.2.0", time: brief},
	{path: "github.com/panjf2000/ants/v2@v2.12.1", time: 4 * brief},
	{path: "github.com/patrickmn/go-cache@v2.1.0+incompatible", time: brief, packages: "."},
	{path: "github.com/pion/transport/v3@v3.1.1", time: 3 * brief, packages: "./packetio ./deadline ./dpipe"},
	{path: "github.com/prometheus/alertmanager@v0.35.0", time: 5 * brief, packages: "./dispatch ./nflog ./silence ./provider/... ./inhibit ./store"},
	{path: "github.com/robfig/cron/v3@v3.0.1", time: brief},
	{path: "github.com/Shopify/toxiproxy/v2@v2.11.0", time: 4 * brief, packages: ". ./stream ./toxics"},
	{path: "github.com/sony/gobreaker/v2@v2.4.0", time: brief, packages: "."},
	{path: "github.com/sourcegraph/conc@v0.3.0", time: brief},
	{path: "github.com/thejerf/suture/v4@v4.0.6", time: brief},
	{path: "github.com/viccon/sturdyc@v1.1.5", time: 4 * brief, packages: "."},
	{path: "github.com/xtaci/smux@v1.5.58", time: 8 * brief},
	{path: "go.etcd.io/bbolt@v1.5.1", time: 30 * brief, packages: "."},
	{path: "go.uber.org/zap@v1.28.0", time: 2 * brief, packages: ". ./zapcore ./buffer ./zapio", leaveOut: "TestStacktraceFiltersVendorZap"},
	{path: "golang.org/x/sync@v0.25.0", time: brief},
	{path: "golang.org/x/time@v0.16.0", time: brief},
	{path: "google.golang.org/grpc@v1.85.0", time: 22 * brief, packages: ". ./internal/transport ./test"},
	{path: "gopkg.in/natefinch/lumberjack.v2@v2.2.1", time: brief},
}
