export GOTOOLCHAIN := go1.27.3

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PKG     ?= ./...
BENCH   ?= .
CACHE   := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mcplug-e2e
RELEASE := -trimpath -ldflags '-s -w -X mcplug/internal/build.Version=$(VERSION)'
GO_TEST := go test $(if $(filter 1,$(RACE)),-race) -timeout 30m $(TESTFLAGS)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
# Debian keeps its servers off an ordinary user's PATH.
E2E_PATH = $(CACHE)/node_modules/.bin:$(CACHE)/conda/bin:$(lastword $(wildcard /usr/lib/postgresql/*/bin) /usr/sbin):$(PATH):/usr/sbin
E2E_PKG = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build (.* )?e2e' ./internal)))

.PHONY: help build install demo test lint e2e bench microbench cross clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "make %-11s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/plug
	CGO_ENABLED=0 go build $(RELEASE) -o bin/ ./cmd/plug

install: ## Install plug in GOBIN
	CGO_ENABLED=0 go install $(RELEASE) ./cmd/plug

demo: build ## Open the console on a sample database, with traffic to look at
	CGO_ENABLED=0 go build $(RELEASE) -o bin/plug-demo ./examples/demo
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
	@CGO_ENABLED=0 go build $(RELEASE) -o bin/ ./internal/bench
	@PATH='$(E2E_PATH)' bin/bench $(ARGS)

microbench: ## Run the Go benchmarks, one package at a time
	go test -run '^$$' -bench '$(BENCH)' -benchmem -p 1 $(PKG)

cross: ## Build for Linux, macOS and Windows, into dist/
	for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build $(RELEASE) -o dist/$$target/ ./cmd/plug || exit; \
	done

clean: ## Remove what build and cross made
	rm -rf bin dist

$(GOLANGCI):
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
