GO ?= go
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
RELEASE = 07984d7
NEXT_GO = go1.27.3
RELEASED_API = internal/tools/apicheck/released.txt

# The suites that show soonest that the patch or a stored seed does not hold on another build.
PORTABLE = ./internal/suite/litmus ./internal/suite/migration ./internal/suite/verdicts ./properties

.PHONY: demo test test-race test-threads test-e2e test-next-go test-arm64 test-full std-test std-test-short std-vet std-vet-race cross api api-store linter lint soak seeds golden measure bench clusters speed etcd etcd-bugs deep parts field simrun dist

demo: simrun ## find the drain-latch race, replay it, pass the fix, then find all 16 defects
	@GO=$(GO) sh properties/demo.sh bin/simrun

# lint runs all of go vet; go test's part of it would read every dependency once more.
test: ## all tests, the examples' too
	$(GO) test -vet=off ./...
	$(GO) test -C examples -vet=off ./...
	$(GO) test -C internal/suite/determinism -vet=off ./...

test-race: ## the engine and the network under the race detector
	$(GO) test -race ./internal/suite/races ./internal/suite/network ./internal/suite/migration

test-threads: ## the golden hashes on one thread, as in a worker, and on several
	for threads in 1 4; do \
		$(GO) test -vet=off -count=1 -exec "env GOMAXPROCS=$$threads" ./bench -run Hashes && \
		$(GO) test -C internal/suite/determinism -vet=off -count=1 -exec "env GOMAXPROCS=$$threads" . -run Hashes || exit; \
	done

test-e2e: ## go test as users run it: vendoring, workspaces, cgo, coverage, fuzzing, other toolchains
	RACELAB_FULL=1 $(GO) test -count=1 -timeout 20m ./internal/suite/e2e

test-next-go: export GOTOOLCHAIN = $(NEXT_GO)
test-next-go: ## a short form on the later Go release, which the go command downloads
	$(GO) version
	INCIDENTS=replay $(GO) test ./internal/build/patch $(PORTABLE)
	$(GO) test -C internal/suite/determinism ./...
	$(MAKE) std-test-short

test-arm64: ## litmus tests, verdicts and stored seeds on linux/arm64; needs qemu-user and Linux 6.7
	INCIDENTS=replay sh internal/tools/emulate/arm64.sh env GOARCH=arm64 $(GO) test $(PORTABLE)

test-full: ## the tests at full size, with their cold builds
	RACELAB_FULL=1 $(GO) test -p 1 -timeout 2h ./...
	RACELAB_FULL=1 $(GO) test -C examples -p 1 -timeout 2h ./...
	RACELAB_FULL=1 $(GO) test -C internal/suite/determinism -timeout 2h ./...

std-test: ## the standard library's own tests, on the patched build
	$(GO) run ./internal/tools/std test

std-test-short: ## those of the packages that the patch changes most; of the runtime's, those on channels, maps and locks
	$(GO) run ./internal/tools/std test sync internal/sync internal/runtime/maps internal/synctest iter
	$(GO) run ./internal/tools/std test -run='^Test(Chan|Select|Nonblock|Map|Sema|RWMutex)' runtime

std-vet: ## go vet on the patch, in place in the standard library
	$(GO) run ./internal/tools/std vet

std-vet-race: ## the same with -race, which has a few files of its own
	$(GO) run ./internal/tools/std vet -race

cross: simrun ## link instrumented test binaries for every platform, with -race where there is a C compiler
	@GO=$(GO) sh internal/tools/cross/link.sh bin/simrun $(PLATFORMS)

api: ## nothing that the last release offered is gone or changed
	$(GO) run ./internal/tools/apicheck $(RELEASED_API)

api-store: api ## at a release, add its new API to what must be kept
	$(GO) run ./internal/tools/apicheck -store $(RELEASED_API)

linter:
	GOBIN=$(CURDIR)/bin $(GO) install $(LINT)

lint: linter ## gofmt, go vet and golangci-lint, on tests too
	@test -z "$$(gofmt -l .)" || { echo "gofmt would change:"; gofmt -l .; exit 1; }
	$(GO) vet ./...
	$(GO) vet -C examples ./...
	$(GO) vet -C internal/suite/determinism ./...
	bin/golangci-lint run ./...
	cd examples && ../bin/golangci-lint run ./...
	cd internal/suite/determinism && $(CURDIR)/bin/golangci-lint run ./...

soak: ## 100,000 runs of each property of the correct components, from a random base
	INCIDENTS=soak $(GO) test -C properties -count=1 -timeout 0 -v

seeds: ## find seeds/ and the traces in docs/incidents afresh; run it on Go 1.26, then on each later release
	INCIDENTS=seeds $(GO) test -C properties -count=1

golden: ## store the trace hashes that the tests pin, after a change that is meant to alter runs
	RACELAB_GOLDEN=store $(GO) test -count=1 ./bench ./properties
	RACELAB_GOLDEN=store $(GO) test -C internal/suite/determinism -count=1 .

measure: ## runs and time to find each defect, from 20 bases
	INCIDENTS=measure $(GO) test -C properties -timeout 0

bench: ## the bug zoo and the speed figures, beside the peers
	$(GO) run ./bench/cmd/compare

etcd: simrun ## unedited etcd under chaos: v3.7.5 passes, and v3.5.0's lost write is found, shrunk and replayed
	@sh workloads/etcd.sh

etcd-bugs: ## the time to each of etcd's known bugs, and their fixes; CLUSTERS takes flags, such as -only 13766 -hunts 5
	$(GO) run ./internal/tools/clusters -etcd $(CLUSTERS)

clusters: ## runs per CPU second of real clusters; CLUSTERS takes flags, such as -against HEAD~1 -only etcd
	$(GO) run ./internal/tools/clusters $(CLUSTERS)

speed: ## all of that beside RELEASE, with the time to each known bug and the small tests; an hour or more
	$(GO) run ./internal/tools/clusters -against $(RELEASE) -diff workloads/baseline.diff
	$(GO) run ./bench/cmd/compare -lines 'test:|worker' speed
	$(GO) run ./internal/tools/clusters -against $(RELEASE) -diff workloads/baseline.diff -hunts 20

deep: ## runs to find each bug of the deep zoo, and with --aim, from 20 bases
	RACELAB_BENCH_TRIALS=$${RACELAB_BENCH_TRIALS:-20} $(GO) test -C bench -timeout 0 -run 'DeepTable|AimTable'

parts: ## each strategy and each signal alone, beside the whole search, from 3 bases
	RACELAB_BENCH_TRIALS=$${RACELAB_BENCH_TRIALS:-3} $(GO) test -C bench -timeout 0 -run 'StrategyTable|SignalTable'

field: simrun ## adopt the test suites of public modules, and print the verdicts; FIELD takes flags, such as -only gocron
	$(GO) run ./internal/tools/field $(FIELD)

simrun:
	$(GO) build -o bin/simrun ./cmd/simrun

dist: ## release archives, in dist/
	sh internal/tools/dist/dist.sh dist $(PLATFORMS)
