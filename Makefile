CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jsa
LINT_VERSION := 2.15.0
LINT := $(CACHE)/bin/golangci-lint

export CGO_ENABLED := 0
# With one set of flags, the tests, the linters and the packages share what is compiled.
export GOFLAGS := -trimpath $(filter-out -trimpath,$(GOFLAGS))

.PHONY: build dist demo test test-matrix test-all test-race test-next test-vm soak lint bench

build:
	go build -o bin/jsa ./cmd/jsa

# Tarballs, .deb and .rpm files, and the builds for macOS and Windows, in dist/. ARCHS=amd64 builds fewer; VERSION=1.2.3 replaces the version from git.
dist:
	@scripts/dist.sh

demo: build
	@scripts/demo.sh

# Every test, on a sample of its JDKs and collectors. JSA_JDKS=17,25 narrows them; TESTFLAGS='-run Histo' goes to `go test`.
test:
	@scripts/jdks.sh
	@JSA_TIER=quick scripts/test.sh $(TESTFLAGS)

# Every test on all of its JDKs and collectors, and the packages. JSA_TIER=rest leaves out what `make test` runs.
test-matrix:
	@scripts/jdks.sh
	@scripts/nfpm.sh >/dev/null
	@scripts/test.sh $(TESTFLAGS)

test-all: test-matrix test-race test-vm

# The race detector on the packages that start goroutines, and then in jsa itself, on the commands that do. Only this needs cgo.
RACE_PACKAGES := ./ptrace ./heap ./cmd/jsa ./internal/sys/... ./internal/cli/outfile \
	./internal/analysis/dump ./internal/analysis/waste ./internal/testing/heaptest
RACE_COMMANDS := HistoEqualsJcmd|HoldersOfKnownSize|DuplicatesFindsKnownWaste|DumpKeepsADeepStack|SnapshotAsAFile|ProfileOfWallTime|TraceLaunch|Ps|ShellInATerminal
test-race:
	@JSA_JDKS=21,25 scripts/jdks.sh
	CGO_ENABLED=1 go test -race -short -count=1 $(RACE_PACKAGES)
	CGO_ENABLED=1 JSA_JDKS=21,25 JSA_TIER=quick GORACE='halt_on_error=1 atexit_sleep_ms=0' \
		go test -race -count=1 ./internal/testing/e2e -run '^Test($(RACE_COMMANDS))$$'

# The decoders on the next release, and with value classes. Its build changes weekly, so it is fetched anew and CI leaves it out.
NEXT_TESTS := Flat|EqualsJcmd|EqualsUnsafe|AgreesWithJava|AgreeWithJava|TestLive|TestStackMatches|TestStackUnder|TestStackFinds|TestReadouts|TestRefsUnder|TestAfterConcurrent|TestSnapshotGives|TestDump$$|TestEstimateEquals|TestTheMatrixPasses
test-next:
	@JSA_JDKS=28 scripts/jdks.sh
	@JSA_JDKS=28 scripts/test.sh -run '$(NEXT_TESTS)' $(TESTFLAGS)

# Yama, the cgroup freezers and uprobes by perf events, in Debian's kernel under QEMU. JSA_KERNEL names another kernel package.
test-vm:
	@JSA_JDKS=21 scripts/jdks.sh
	@JSA_JDKS=21 CI=true JSA_TIER= JSA_VM=1 go test ./internal/testing/vmtest -count=1 -timeout 20m -v

# The tests of a busy JVM with 200 runs in each cell. JSA_JDKS narrows the matrix here too.
soak:
	@scripts/jdks.sh
	@JSA_BUSY_RUNS=$(or $(JSA_BUSY_RUNS),200) go test ./internal/testing/e2e -count=1 -timeout 2h -v -run '$(or $(ONLY),TestBusy)' | \
		awk '{ sub(/.*soak: /, "") } !/^ *(=== |--- PASS)/ { print; fflush() } /^ok/ { ok = 1 } END { exit !ok }'

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	go vet ./...
	@"$(LINT)" version 2>/dev/null | grep -qF ' $(LINT_VERSION) ' || \
		GOBIN="$(CACHE)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
	"$(LINT)" run ./...
	"$(LINT)" run --build-tags filesonly --tests=false --disable unused,unparam $$(find . -name filesonly.go -printf '%h ')

# ONLY=histo picks groups; BENCHFLAGS='-objects 5000000 -runs 3' makes a run smaller.
bench:
	@JSA_JDKS=25 scripts/jdks.sh
	go run ./internal/testing/bench -only '$(ONLY)' $(BENCHFLAGS)
