# The long forms of the tests of failure, which need Linux: see docs/limits.md. `go test ./...`
# runs all but the soak and the fuzzing in brief.

KILLS ?= 100
SUSPENSION ?= 1m
OVERLOAD ?= 10s
SOAK ?= 30m
FUZZTIME ?= 20s
RELIABILITY_TESTS := go test -count=1 -timeout 0 -v ./e2e

.PHONY: test-kills test-suspension test-overload soak fuzz

test-kills: ## Kill orders KILLS (100) times under load, alone and with two on one file
	$(RELIABILITY_TESTS) -run '^TestKillsUnderLoad' -kills $(KILLS)

test-suspension: ## Suspend the parent, a service, and all of them for SUSPENSION (1m)
	$(RELIABILITY_TESTS) -run '^TestASuspension' -suspension $(SUSPENSION)

test-overload: ## Ask for 20,000 intents a second for OVERLOAD (10s)
	$(RELIABILITY_TESTS) -run '^TestOverload' -overload $(OVERLOAD)

soak: ## Edit a lab and change its lessons for SOAK (30m), and fail if anything grows
	$(RELIABILITY_TESTS) -tags soak -run '^TestSoak' -soak $(SOAK)

fuzz: ## Run every fuzz function for FUZZTIME (20s)
	grep -rHo --include='*_test.go' --exclude-dir=tools '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s || exit; \
	done
