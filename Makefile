GO ?= go
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMMIT ?= $(shell git rev-parse HEAD 2>/dev/null)
# ./... leaves out testdata.
PACKAGES = ./... ./testdata/dbtest
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=auto -ldflags='-s -w -X toolctl/cmd.linkedCommit=$(COMMIT)'

.PHONY: build demo test docs extras stress install dist bench

build:
	$(BUILD) -o toolctl .

# Builds in a temporary folder, so that the checkout stays clean.
demo:
	@bin=$$(mktemp -d) && trap 'rm -rf "$$bin"' EXIT && \
	$(BUILD) -o "$$bin/toolctl" . && PATH="$$bin:$$PATH" sh testdata/demo.sh

# Parallel tests mix their lines in the log. This prints each test that failed with the lines that are its own.
FAILURES = /^=== / { test = $$3; next } /^ *--- FAIL/ { print; printf "%s", said[$$3] } /^    / && !/^ *--- / { said[test] = said[test] $$0 "\n" }

# Prints each package's result and why any test was skipped or failed. V=1 prints everything.
test:
	@log=$$(mktemp) && trap 'rm -f "$$log"' EXIT && echo "$(GO) test $(TESTFLAGS) $(PACKAGES)" && \
	if $(GO) test -v -timeout=20m $(TESTFLAGS) $(PACKAGES) >"$$log" 2>&1; then status=0; else status=1; fi; \
	if [ "$$status$(V)" = 0 ]; then grep -E '^ok|--- SKIP|\.go:[0-9]+: needs ' "$$log"; else cat "$$log"; fi; \
	awk '$(FAILURES)' "$$log"; \
	exit $$status

# Writes docs/commands.md from the commands' own help. A test fails while the two differ.
docs:
	TOOLCTL_UPDATE_DOCS=1 $(GO) test -count=1 ./cmd -run TestTheCommandReference

# The fault tests, at their full counts.
stress:
	TOOLCTL_STRESS=1 $(GO) test -count=1 -timeout=30m -v ./cmd -run TestFault

# The man pages and completions, as the built command prints them.
extras: build
	rm -rf dist/extras && mkdir -p dist/extras/completions
	./toolctl man dist/extras/man
	for shell in bash zsh fish; do ./toolctl completion $$shell > dist/extras/completions/toolctl.$$shell || exit; done
	./toolctl completion powershell > dist/extras/completions/toolctl.ps1

install: extras
	mkdir -p "$(DESTDIR)$(PREFIX)" && cd "$(DESTDIR)$(PREFIX)" && \
	mkdir -p bin share/man/man1 share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d
	install -m 755 toolctl "$(DESTDIR)$(PREFIX)/bin"
	install -m 644 dist/extras/man/* "$(DESTDIR)$(PREFIX)/share/man/man1"
	install -m 644 dist/extras/completions/toolctl.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/toolctl"
	install -m 644 dist/extras/completions/toolctl.zsh "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_toolctl"
	install -m 644 dist/extras/completions/toolctl.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d"

# Builds one platform at a time. Needs tar and zip.
dist: extras
	rm -rf dist/toolctl_* dist/checksums.txt
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=toolctl_$(VERSION)_$${os}_$$arch; \
		echo "$$name"; cp -R dist/extras dist/$$name; cp -R README.md docs dist/$$name; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/ .; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) toolctl_* > checksums.txt
	rm -r dist/extras

# Needs the programs that docs/performance.md lists.
bench: build
	$(GO) run ./cmd/internal/bench $(BENCHFLAGS) ./toolctl
