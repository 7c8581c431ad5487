GO ?= go
PATCHED = $(GO) run ./internal/tools/gooverlay
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: demo test test-race test-full std-test cross lint soak seeds golden measure bench simrun dist

demo: simrun ## find the drain-latch race, replay it, pass the fix, then find all 16 defects
	@GO=$(GO) sh properties/demo.sh bin/simrun

test: ## all tests, the examples' too
	$(GO) test ./...
	$(GO) test -C examples ./...

test-race: ## the engine and the network under the race detector
	$(GO) test -race ./internal/suite/races ./internal/suite/network

test-full: ## the tests at full size, with their cold builds
	RACELAB_FULL=1 $(GO) test -p 1 -timeout 2h ./...
	RACELAB_FULL=1 $(GO) test -C examples -p 1 -timeout 2h ./...

std-test: ## the standard library's own tests, on the patched build
	$(GO) run ./internal/tools/stdtest

cross: ## compile the patched library and the engine for every platform
	@for platform in $(PLATFORMS); do \
		echo "cross-compiling for $$platform"; \
		$(PATCHED) GOOS=$${platform%/*} GOARCH=$${platform#*/} build ./sim ./clock net/http hash/maphash || exit; \
	done

lint:
	@test -z "$$(gofmt -l .)" || { echo "gofmt would change:"; gofmt -l .; exit 1; }
	$(GO) vet ./...
	$(GO) vet -C examples ./...
	GOBIN=$(CURDIR)/bin $(GO) install $(LINT)
	bin/golangci-lint run ./...
	cd examples && ../bin/golangci-lint run ./...

soak: ## 100,000 runs of each correct component
	INCIDENTS=soak $(GO) test -C properties -timeout 0

seeds: ## find seeds/ and the traces in docs/incidents afresh; run it on Go 1.26, then on each later release
	INCIDENTS=seeds $(GO) test -C properties -count=1

golden: ## store the trace hashes that the tests pin, after a change that is meant to alter runs
	RACELAB_GOLDEN=store $(GO) test -count=1 ./bench ./internal/suite/determinism ./properties

measure: ## runs and time to find each defect, from 20 bases
	INCIDENTS=measure $(GO) test -C properties -timeout 0

bench: ## the bug zoo and the speed figures, beside the peers
	$(GO) run ./bench/cmd/compare

simrun:
	$(GO) build -o bin/simrun ./cmd/simrun

dist: ## release archives, in dist/
	$(GO) run ./internal/tools/dist $(PLATFORMS)
