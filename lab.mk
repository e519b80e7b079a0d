# The live lab: see docs/lab.md.

LEVEL ?= 20m

.PHONY: test-browser bench-lab test-lab-level

test-browser: ## Drive the lab in Chromium; SCREENSHOTS=DIR keeps a picture of every view
	go test -count=1 -timeout 30m -tags browser -run '^TestBrowser' ./e2e $(if $(SCREENSHOTS),-screenshots '$(abspath $(SCREENSHOTS))')

bench-lab: ## Compare the lab's cost with 1 and 50 viewers, and stall a viewer
	go test -count=1 -tags soak -run '^$$' -bench '^BenchmarkLabViewers$$' -benchtime 40x ./e2e
	go test -count=1 -v -run '^TestAStalledViewer' ./lab/live

test-lab-level: ## Check that the lab's memory and data folder stay level for LEVEL (20m)
	go test -count=1 -v -timeout 0 -tags soak -run '^TestTheLabStaysLevel$$' ./e2e -lab-level $(LEVEL)
