# The lessons' slower tests. `go test ./...` plays each lesson once.

SEEDS ?= 10
CASES ?= 100
LESSON_TESTS := go test -count=1 -timeout 2h -tags lessons ./e2e

.PHONY: test-bite test-seeds test-random

test-bite: ## Show that each lesson fails once its wrong lanes are cured
	$(LESSON_TESTS) -run '^TestEveryLessonFails'

test-seeds: ## Play SEEDS (10) seeds of each lesson while one core is kept busy
	$(LESSON_TESTS) -v -run '^TestEveryLessonHoldsForManySeeds' -seeds $(SEEDS)

test-random: ## Hold CASES (100) random scenarios to the promises of an atomic store
	$(LESSON_TESTS) -run '^TestManyRandomScenarios' -cases $(CASES)
