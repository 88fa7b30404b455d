export GOTOOLCHAIN := go1.27.3
# Builds, lint and tests all compile with the same settings, and so share one compilation.
export CGO_ENABLED := $(if $(filter 1,$(RACE)),1,0)
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PKG     ?= ./...
BENCH   ?= .
CALLS   ?= 1000000
DIST    ?= dist
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
CACHE   := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mcplug-e2e
RELEASE := -ldflags '-s -w -X mcplug/internal/build.Version=$(VERSION)'
GO_TEST := go test $(if $(filter 1,$(RACE)),-race) -timeout 30m $(TESTFLAGS)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
GOVULNCHECK_VERSION := v1.11.0
GOVULNCHECK := $(CACHE)/govulncheck-$(GOVULNCHECK_VERSION)/govulncheck
# Debian keeps its servers off an ordinary user's PATH.
E2E_PATH = $(CACHE)/node_modules/.bin:$(CACHE)/conda/bin:$(PATH):/usr/sbin
E2E_PKG = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build (.* )?e2e' ./internal)))

.PHONY: help build install demo test lint e2e bench microbench soak vuln dist clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/plug
	go build $(RELEASE) -o bin/ ./cmd/plug

install: ## Install plug in GOBIN
	go install $(RELEASE) ./cmd/plug

demo: build ## Open the console on a sample database, with traffic to look at
	go build $(RELEASE) -o bin/plug-demo ./examples/demo
	bin/plug-demo bin/plug

test: ## Run the tests that need only Go; RACE=1 adds the race detector
	$(GO_TEST) $(PKG)

lint: $(GOLANGCI) ## Lint the Go, and lint and type-check the JavaScript
	'$(GOLANGCI)' run $(PKG)
	internal/e2e/install.sh node
	PATH='$(E2E_PATH)' oxlint --deny-warnings internal
	PATH='$(E2E_PATH)' tsc -p internal/e2e/tsconfig.json

e2e: ## Install real servers, clients and a browser, and test against them
	internal/e2e/install.sh
	PATH='$(E2E_PATH)' $(GO_TEST) -tags e2e -count 1 -p 1 $(E2E_PKG)

bench: build ## Time plug beside a direct connection and other gateways; ARGS='-only http/' picks workloads
	@internal/e2e/install.sh node
	@go build $(RELEASE) -o bin/ ./internal/bench
	@PATH='$(E2E_PATH)' bin/bench $(ARGS)

microbench: ## Run the Go benchmarks, one package at a time
	go test -run '^$$' -bench '$(BENCH)' -benchmem -p 1 $(PKG)

soak: ## Make CALLS calls among faults, and try each limit, under a memory cap (Linux)
	$(GO_TEST) -tags e2e -count 1 -v ./internal/soak -calls $(CALLS)

vuln: build $(GOVULNCHECK) ## Check bin/plug against Go's vulnerability database, which comes from the module proxy
	db=$$(go list -m -f '{{.Path}}@{{.Version}}' golang.org/x/vulndb@latest) && (cd / && go mod download $$db) && \
		'$(GOVULNCHECK)' -db "file://$$(go env GOMODCACHE)/$$db/data/osv" -mode binary bin/plug

# git writes both kinds of archive, with the commit's time and no owner.
dist: ## Build archives and checksums for Linux, macOS and Windows, in dist/
	mkdir -p '$(DIST)' && rm -f '$(DIST)'/mcplug_*
	set -e; for target in $(TARGETS); do \
		os=$${target%/*} arch=$${target#*/} program=plug kind=tar.gz; name=mcplug_$(VERSION)_$${os}_$$arch; \
		if [ $$os = windows ]; then program=plug.exe kind=zip; fi; \
		GOOS=$$os GOARCH=$$arch go build $(RELEASE) -o '$(DIST)'/$$program ./cmd/plug; \
		git -c tar.umask=022 archive -o '$(DIST)'/$$name.$$kind --prefix=$$name/ --add-file='$(DIST)'/$$program HEAD README.md LICENSE CHANGELOG.md docs examples ':!*.go'; \
		rm '$(DIST)'/$$program; \
	done
	cd '$(DIST)' && $$(command -v sha256sum || echo shasum -a 256) mcplug_* >SHA256SUMS

clean: ## Remove what build and dist made
	rm -rf bin dist

$(GOLANGCI):
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(GOVULNCHECK):
	GOBIN='$(@D)' go install golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION)
