TOOLS := $(shell scripts/tools.sh dir)

# `make test PACKAGES=./store TESTFLAGS='-run Lease -v'` narrows a run.
PACKAGES   ?= ./...
TESTFLAGS  ?=
RAPID_SEED ?= 1

# `make chaos SEED=7 OPERATIONS=500 FAULTS=20` is another run, and a shorter one.
SEED       ?= 1
OPERATIONS ?= 5000
FAULTS     ?= 200
LEASE      ?= 1s
# A write to a stack or an instance takes many provider calls, so a long run has fewer of their clients.
TREE_CLIENTS ?= $(shell [ $(OPERATIONS) -gt 20000 ] && echo 3 || echo 12)

.PHONY: build run tools test bench chart chaos oracle fuzz lint compat baseline generate

# Without cgo the binary is static.
build:
	CGO_ENABLED=0 GOBIN="$(CURDIR)/bin" go install ./cmd/tofugate

# Without conda the mirror is empty, and the gateway's installer fetches the providers.
# `make run SERVEFLAGS='--listen 127.0.0.1:9000'` takes another port.
run: build
	@scripts/tools.sh conda terraform-provider-random terraform-provider-time terraform-provider-tls
	TOFUGATE_PLUGIN_DIRS="$(TOOLS)/mirror$${TOFUGATE_PLUGIN_DIRS:+:$$TOFUGATE_PLUGIN_DIRS}" \
		exec bin/tofugate serve --config examples/quickstart/tofugate.yaml $(SERVEFLAGS)

tools:
	@scripts/tools.sh install
	@scripts/clients.sh

test: tools
	@RAPID_SEED=$(RAPID_SEED) scripts/test.sh $(PACKAGES) $(TESTFLAGS)

# `make bench ONLY='^stack'` runs the workloads that match. It wants the machine to itself.
# MODULES=DIR, with clones of terraform-aws-s3-bucket and terraform-aws-vpc in it, measures those too.
# `make bench ONLY=^against BEFORE=PATH` compares a create with that of another binary, which `make build` made.
ONLY ?=
bench:
	@scripts/tools.sh install
	CI=true CGO_ENABLED=0 go test ./internal/e2e -run '^$$' -bench 'Targets/$(ONLY)' -benchtime 1x -timeout 2h \
		$(if $(BEFORE),-bench.before="$(abspath $(BEFORE))")

# Draws the README's chart from the benchmark's table in docs/performance.md.
chart:
	go test ./internal/e2e -run '^TestTheChart' -count=1 -chart.draw

# Under CI=true a missing part fails the run, which would otherwise be skipped.
chaos: tools
	CI=true go test ./internal/e2e -run '^TestChaos$$' -v -count=1 -timeout 4h -chaos.tree-clients=$(TREE_CLIENTS) \
		-chaos.seed=$(SEED) -chaos.operations=$(OPERATIONS) -chaos.faults=$(FAULTS) -chaos.lease=$(LEASE)

# `make oracle ONLY=vault` runs one file of internal/e2e/testdata/oracle, and ONLY=schemas the check of every schema.
oracle:
	@scripts/tools.sh install
	@scripts/tools.sh oracle
	CI=true CGO_ENABLED=0 go test -C internal/e2e -tags oracle -run '^TestOracle$$/($(ONLY))' -count=1 -timeout 1h

# `make fuzz FUZZTIME=10m` gives each target longer.
FUZZTIME ?= 3m
fuzz:
	go test ./internal/doc -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/catalog -run '^$$' -fuzz FuzzBody -fuzztime $(FUZZTIME)
	go test ./internal/config -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/expr -run '^$$' -fuzz FuzzTemplate -fuzztime $(FUZZTIME)
	go test ./internal/stack/document -run '^$$' -fuzz FuzzDocument -fuzztime $(FUZZTIME)

# The linter's cache holds paths, so one that is shared with a deleted checkout gives false findings.
lint:
	@scripts/tools.sh conda golangci-lint
	PATH="$(TOOLS)/conda/bin:$$PATH"; GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run $(PACKAGES)

compat:
	@scripts/compat.sh check

# `make baseline RELEASE=v1.2.3`, in a checkout of that release, records what later ones are held to.
baseline: build
	$(if $(RELEASE),,$(error Name the release: make baseline RELEASE=v1.2.3))
	@scripts/tools.sh install
	CI=true go test ./internal/e2e -run '^TestRecordRelease$$' -count=1 \
		-release.binary="$(CURDIR)/bin/tofugate" -release.name="$(RELEASE)"
	@scripts/compat.sh baseline

generate:
	go generate ./...
