# A plain version: init does not pick a pre-release unasked.
VERSION ?= 0.3.0
# More flags for go test, such as TESTFLAGS='-run=TestTCP'.
TESTFLAGS ?=
# The image that make test-cluster runs. It needs sh, sleep and httpd.
CLUSTER_IMAGE ?= busybox:1.37
# Where make install puts the tfready command.
BINDIR ?= $(HOME)/.local/bin
# What make dist builds for, such as PLATFORMS=linux_amd64,darwin_arm64. Empty means every platform.
PLATFORMS ?=
# The folder that make mirror adds to.
MIRROR ?= mirror

# Every target compiles with the same settings, so all but the race run share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(GOFLAGS) -trimpath -buildvcs=false)
# The linter caches findings with absolute paths, and under -trimpath its keys are the same in every
# checkout. So each checkout gets a cache of its own, or it would show another's findings.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.build/lint/$(firstword $(shell pwd -P | cksum))

NAME := terraform-provider-readiness
PLUGINS = $(HOME)/.terraform.d/plugins/terraform.local/readiness/readiness
RELEASED = internal/provider/testdata/released/$(VERSION)
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
PACKAGE = $(PLUGINS)/$(VERSION)/$(PLATFORM)
INSTALLED = $(PACKAGE)/$(NAME)_v$(VERSION)
CHECKSUMS = dist/$(NAME)_$(VERSION)_SHA256SUMS
# Some shells leave the ~ in BINDIR=~/bin as it is.
expand = $(if $(filter ~/%,$(firstword $(1))),$(subst ~/,$(HOME)/,$(1)),$(1))
BIN = $(call expand,$(BINDIR))
# $(GET) NAME installs a pinned program into .tools, and prints its path.
GET := go run ./internal/cmd/tools
# goreleaser looks for syft on the PATH.
GORELEASER = goreleaser=$$($(GET) goreleaser) && syft=$$($(GET) syft) && PATH="$${syft%/*}:$$PATH" VERSION=$(VERSION) "$$goreleaser"
SUITE := go run ./internal/cmd/suite
# $(call tfplugindocs,COMMAND) shows the tool's long log only when it fails.
tfplugindocs = go -C tools tool tfplugindocs $(1) --provider-dir=.. --provider-name=readiness \
	--providers-schema=../.build/schema.json >.build/docs.log 2>&1 || { grep -v DEBUG .build/docs.log | tail -n 30; exit 1; }

.PHONY: help build install demo sandbox tools test test-unit test-acceptance test-cluster testacc sweep bench
.PHONY: lint vulncheck fmt schema docs docs-check dist mirror record-release release clean
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the provider into .build
	go build -ldflags='-s -w' -o .build/$(NAME) .

# The folder gets the same files as a release's archive, so that one lock file suits both.
install: ## Put the provider where Terraform and OpenTofu find it, and the tfready command in BINDIR
	go build -ldflags='-s -w -X main.version=$(VERSION)' -o '$(INSTALLED)' .
	cp LICENSE '$(PACKAGE)'
	mkdir -p '$(BIN)'
	install '$(INSTALLED)' '$(BIN)/tfready'
	@echo 'Installed terraform.local/readiness/readiness $(VERSION), and the same program as $(BIN)/tfready.'
	@case ":$$PATH:" in *':$(BIN):'* | *':$(BIN)/:'*) ;; *) echo '$(BIN) is not on your PATH. Add it to run "tfready scan" by name.' ;; esac
	@echo 'For a team or a pipeline, or if init reports a checksum, see docs/guides/installing.md.'

demo: ## Watch an apply fail without gates and pass with them, with no cloud account
	@echo 'Building; the first time takes a few minutes.'
	@go build -o .build/demo ./internal/cmd/demo
	@.build/demo

sandbox: ## Keep a Kubernetes control plane and a simulated Google Cloud running, to try gates on
	@echo 'Building; the first time takes a few minutes.'
	@go build -o .build/serve ./internal/cmd/serve
	@.build/serve

tools: ## Get every pinned program now; other targets get those they need
	@$(GET)

test: test-unit test-acceptance ## Run every test that needs no cloud

# .ci/run runs go vet.
test-unit: ## Run the unit tests with the race detector
	$(SUITE) -- -race -vet=off $(TESTFLAGS)

# These tests mostly wait, so many more run at once than there are cores.
test-acceptance: build ## Run the tests that use the real CLIs and a real API server
	$(SUITE) -only acceptance -- -vet=off -count=1 -parallel=12 -timeout=30m $(TESTFLAGS)

test-cluster: ## Run the workload tests on the real cluster that CLUSTER_CONTEXT names in your kubeconfig
	@test -n '$(CLUSTER_CONTEXT)' || { echo 'Name the cluster to create test namespaces in: make test-cluster CLUSTER_CONTEXT=kind-kind'; exit 1; }
	@test "$$(go env GOOS)" = linux || { echo 'The workload tests are built on Linux only.'; exit 1; }
	go test -tags=acceptance -vet=off -count=1 -parallel=6 -timeout=30m -v -run='^TestWorkload' $(TESTFLAGS) ./internal/scenario \
		-cluster-context='$(CLUSTER_CONTEXT)' -cluster-image='$(CLUSTER_IMAGE)'

testacc: ## Run the live tests in the Google Cloud project GOOGLE_PROJECT; costs money
	go test -tags=live -count=1 -timeout=120m -v -run='^TestLive' $(TESTFLAGS) ./internal/live

sweep: ## Delete what live tests left in GOOGLE_PROJECT; SWEEPFLAGS=-older-than=2h spares running ones
	go run ./internal/live/sweep $(SWEEPFLAGS)

bench: ## Measure the gates against their peers
	go run ./internal/cmd/bench $(BENCHFLAGS)

lint: ## Run the linters
	lint=$$($(GET) golangci-lint) && "$$lint" run
	actionlint=$$($(GET) actionlint) && "$$actionlint" .github/workflows/*.yml

vulncheck: ## Report known vulnerabilities that the provider can reach; needs the network
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 .

fmt: ## Format the Go code and the examples
	lint=$$($(GET) golangci-lint) && "$$lint" fmt
	terraform=$$($(GET) terraform) && "$$terraform" fmt -recursive examples

schema: build
	go run ./internal/cmd/schema >.build/schema.json

docs: schema ## Write docs/ from the schema, templates/ and examples/
	@$(call tfplugindocs,generate)
	@go run ./internal/cmd/docs docs
	@$(call tfplugindocs,validate)

docs-check: schema ## Fail if docs/ is not what make docs would write, or a link is broken
	rm -rf .build/docs
	@$(call tfplugindocs,generate --rendered-website-dir=.build/docs)
	@go run ./internal/cmd/docs .build/docs
	@diff -ru docs .build/docs || { echo 'docs/ is stale: run make docs'; exit 1; }
	go run ./internal/cmd/links *.md docs examples
	@$(call tfplugindocs,validate)

dist: ## Build an unsigned release into dist/: archives, checksums and SBOMs, for PLATFORMS or for all
	@mkdir -p .build
	@sed '$(if $(PLATFORMS),s/targets: .*/targets: [$(PLATFORMS)]/)' .goreleaser.yml >.build/goreleaser.yml
	$(GORELEASER) release --config=.build/goreleaser.yml --snapshot --clean --skip=sign $(DISTFLAGS)

mirror: ## Add the archives in dist/ to the provider mirror in the folder MIRROR; runs make dist if there are none
	@test -e '$(CHECKSUMS)' || $(MAKE) dist
	go run ./internal/cmd/mirror '$(CHECKSUMS)' '$(call expand,$(MIRROR))'

record-release: ## Save the schema and state of VERSION, which every later build must stay compatible with
	@test ! -e '$(RELEASED)' || { echo '$(RELEASED) is there already, and is never rewritten: name a new VERSION'; exit 1; }
	go test -tags=acceptance -count=1 -run='^(TestReleasedSchemasStillHold|TestEveryResourceCanBeRecordedForARelease)$$' \
		./internal/provider -record-release='$(VERSION)' || { rm -rf '$(RELEASED)'; exit 1; }

# For the release workflow: it needs a tag, GITHUB_TOKEN and GPG_FINGERPRINT.
release:
	$(GORELEASER) release --clean

clean: ## Remove what was built; .tools and the mirror stay
	rm -rf .build dist
