# `make help` lists the targets. Running and testing need only Go: see the README.

# Test files behind these tags need more than Go, or more time than every change can spare.
TAGS := browser,compose,external,lessons,soak,stress
# For code that is compiled but never run.
UNOPTIMIZED := -gcflags='all=-N -l -dwarf=false'
LINTER := $(CURDIR)/bin/golangci-lint

.PHONY: help build test test-race test-properties test-external vet lint

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

build: ## Build ./retrylab
	CGO_ENABLED=0 go build -trimpath ./cmd/retrylab

test: ## Run the tests that need only Go, each lesson once among them
	go test ./...

test-race: ## Run those tests, but for the lessons, under the race detector
	go test -race -timeout 20m -skip '^TestEveryLesson' $$(go list ./... | grep -v '/internal/tune$$')
	go test -race -short ./internal/tune
	go test -race -run '^TestAHealthyService' ./internal/tune

CHECKS ?= 2000

test-properties: ## Give each property test CHECKS (2000) new cases
	RAPID_CHECKS=$(CHECKS) go test -short -count=1 -timeout 1h $$(git grep -l rapid.Check -- '*_test.go' | sed 's|^|./|; s|/[^/]*$$||' | sort -u)

test-external: ## Run the tests that drive curl, Python, nginx and HAProxy, and try the archive
	go test -count=1 -timeout 20m -tags external -run '^TestExternal' ./...

vet: ## Compile and vet all code for Linux, macOS and Windows
	go build ./...
	go vet -tags $(TAGS) ./...
	go vet -C tools -tags $(TAGS) ./...
	for os in $(filter-out $(shell go env GOOS),linux darwin windows); do GOOS=$$os go vet $(UNOPTIMIZED) -tags $(TAGS) ./... || exit; done

lint: $(LINTER) ## Run golangci-lint on all code
	$(LINTER) run ./...
	cd tools && $(LINTER) run ./...
	cd tools/fiber && $(LINTER) run ./...

$(LINTER): tools/lint/go.mod
	go build -C tools/lint -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# The lessons' slower tests. `go test ./...` plays each lesson once.

SEEDS ?= 10
CASES ?= 100
LESSON_TESTS := go test -count=1 -timeout 2h -tags lessons ./e2e

.PHONY: test-examples test-bite test-seeds test-random test-model

test-examples: ## Run the example clients on every lesson
	$(LESSON_TESTS) -parallel 2 -run '^TestEveryLessonJudgesTheExamples'

test-bite: ## Show that each lesson fails once its wrong lanes are cured, and that its task can be passed
	$(LESSON_TESTS) -run '^TestEveryLesson(Fails|sTask)'

test-seeds: ## Play SEEDS (10) seeds of each lesson while one core is kept busy
	$(LESSON_TESTS) -v -run '^TestEveryLessonHoldsForManySeeds' -seeds $(SEEDS)

test-random: ## Hold CASES (100) random scenarios to the promises of an atomic store
	$(LESSON_TESTS) -run '^TestManyRandomScenarios' -cases $(CASES)

test-model: ## Hold tune's model to real rounds of CASES (100) random scenarios
	$(LESSON_TESTS) -v -run '^TestManyRandomRoundsAgree' -cases $(CASES)

# The tests of failure, which need Linux. test-stress runs the three targets after it in brief.

KILLS ?= 100
SUSPENSION ?= 1m
OVERLOAD ?= 10s
SOAK ?= 30m
FUZZTIME ?= 20s
RELIABILITY_TESTS := go test -count=1 -timeout 0 -v -tags soak,stress ./e2e

.PHONY: test-stress test-kills test-suspension test-overload soak fuzz

test-stress: ## Flood, kill, suspend and overload the services; GOFLAGS=-race adds the race detector
	go test -count=1 -timeout 20m -tags stress -run '^TestStress' ./e2e

test-kills: ## Kill orders KILLS (100) times under load, alone and with two on one file
	$(RELIABILITY_TESTS) -run '^TestStressKillsUnderLoad' -kills $(KILLS)

test-suspension: ## Suspend the parent, a service, and all of them for SUSPENSION (1m)
	$(RELIABILITY_TESTS) -run '^TestStressASuspension' -suspension $(SUSPENSION)

test-overload: ## Ask for 20,000 intents a second for OVERLOAD (10s)
	$(RELIABILITY_TESTS) -run '^TestStressOverload' -overload $(OVERLOAD)

soak: ## Edit a lab and change its lessons for SOAK (30m), and fail if anything grows
	$(RELIABILITY_TESTS) -run '^TestSoak' -soak $(SOAK)

fuzz: ## Run every fuzz function for FUZZTIME (20s)
	grep -rHo --include='*_test.go' --exclude-dir=tools '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s || exit; \
	done

# The live lab: see CONTRIBUTING.md and docs/performance.md.

LEVEL ?= 20m

.PHONY: test-browser bench-lab test-lab-level

test-browser: ## Drive the lab in Chromium; SCREENSHOTS=DIR keeps a picture of every view
	go test -count=1 -timeout 30m -tags browser -run '^TestBrowser' ./e2e $(if $(SCREENSHOTS),-screenshots '$(abspath $(SCREENSHOTS))')

bench-lab: ## Compare the lab's cost with 1 and 50 viewers, and stall a viewer
	go test -count=1 -tags soak -run '^$$' -bench '^BenchmarkLabViewers$$' -benchtime 40x ./e2e
	go test -count=1 -v -run '^TestAStalledViewer' ./lab/live

test-lab-level: ## Check that the lab's memory and data folder stay level for LEVEL (20m)
	go test -count=1 -v -timeout 0 -tags soak -run '^TestTheLabStaysLevel$$' ./e2e -lab-level $(LEVEL)

# Speed beside the peers: see docs/performance.md.

.PHONY: bench

bench: ## Measure speed and memory against their targets (Linux; PARTS="phase rate" picks some)
	go run -C tools ./bench $(PARTS)

# What well-known clients do: see docs/clients.md. These need curl, and Python with requests.

.PHONY: clients test-clients

clients: ## Measure curl, requests and four Go clients, and rewrite their table (about 5 minutes)
	go run -C tools ./clients ../docs/clients.md

test-clients: ## Hold `retrylab check` to what those clients are known to do
	go test -C tools -tags external -count=1 ./clients

# The Compose stack: see CONTRIBUTING.md.

COMPOSE ?= docker compose

STAND_INS = GO_IMAGE=retrylab-stand-in-golang \
	COLLECTOR_IMAGE=retrylab-stand-in-collector \
	JAEGER_IMAGE=retrylab-stand-in-jaeger \
	PROMETHEUS_IMAGE=retrylab-stand-in-prometheus

.PHONY: stand-ins dashboards check-dashboards test-queries test-compose

stand-ins: ## Build local substitutes for the official images
	tools/standins/build.sh

dashboards: ## Generate grafana/dashboards
	go run -C tools ./dashboards ../grafana/dashboards

check-dashboards: ## Fail if grafana/dashboards is not what the generator writes
	go test -C tools -count=1 ./dashboards

test-queries: ## Run every dashboard query over two lessons, with Prometheus's promtool
	go test -C tools -tags external -count=1 ./dashboards

test-compose: stand-ins ## Bring up compose.yaml on the stand-ins and test it
	$(STAND_INS) COMPOSE='$(COMPOSE)' go test -C tools -tags compose -count=1 -timeout 30m -v ./compose

# Release archives: see docs/install.md.

DIST ?= dist
PLATFORMS ?= $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: dist

dist: ## Build an archive for each system, and their checksums, in dist/
	mkdir -p '$(DIST)'
	cd '$(DIST)' && rm -rf retrylab-*-amd64* retrylab-*-arm64* SHA256SUMS
	set -e; for platform in $(PLATFORMS); do \
		name=retrylab-$(VERSION)-$$platform; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags='-s -w' -o '$(DIST)'/$$name/ ./cmd/retrylab; \
		cp -R docs examples $(wildcard README.md CHANGELOG.md CONTRIBUTING.md LICENSE) '$(DIST)'/$$name/; \
		rm '$(DIST)'/$$name/docs/*.go; \
		(cd '$(DIST)' && case $$platform in \
			windows-*) zip -qr $$name.zip $$name ;; \
			*) tar -czf $$name.tar.gz $$name ;; \
		esac && rm -r $$name); \
	done
	cd '$(DIST)' && $(SHA256) retrylab-$(VERSION)-* > SHA256SUMS
