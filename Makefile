TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nodegroup-status/tools
WITH_TOOLS = PATH="$(TOOLS)/bin:$$PATH"
SAMPLE = testdata/cluster/kubectl.json --now 2026-12-25T09:05:38Z
FUZZ_SECONDS ?= 600
CLUSTER_API_VERSIONS ?= v1beta2 v1beta1
# Where the archives will be downloaded from.
RELEASE_URL ?= https://example.com/releases
# The repository of the images that the packaged chart uses.
IMAGE ?= nodegroup-status
STATIC = --bin nodegroup-status -- -C target-feature=+crt-static -C strip=symbols
LINTED_TESTS = $(addprefix tests/e2e/,prometheus.py proxy.py test_chart.py test_collect_faults.py test_incidents.py test_live.py \
	following.py lab.py setups.py test_drain.py test_lab.py test_logins.py test_platforms.py test_read_only.py test_watch_faults.py \
	chart.py exporter.py test_alerts.py test_chart_hooks.py test_release.py)
UNITTEST = $(WITH_TOOLS) python3 -m unittest --verbose
# A recording runs in a network namespace of its own, so no controller can reach anything. It needs unshare and ip.
ISOLATED = $(WITH_TOOLS) PYTHONPATH=tests/e2e unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$@"' -
# These two take as long as all the others, so they run side by side.
LONG_TESTS = test_openstack.py test_vsphere.py

.PHONY: run explain help test golden manifests lint audit static dist tools e2e bench bench-cluster fuzz-target fuzz \
	record-cluster-api record-karpenter record-mcm

run: ## Patches, events and metrics for the bundled snapshot
	@cargo run --locked -- $(SAMPLE)

explain: ## What is wrong in the bundled snapshot
	@cargo run --quiet --locked -- explain $(SAMPLE)

help: ## This list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

test: ## Unit, golden and property tests
	cargo test --locked

golden: ## Rewrites the transcripts in testdata, and docs/findings.md; read the diff before you commit it
	SNAPSHOTS=overwrite cargo test --locked --test golden
	cargo run --quiet --locked -- rules -o markdown > docs/findings.md

manifests: tools ## Rewrites the generated files in deploy, from the binary and the chart
	cargo build --locked
	$(WITH_TOOLS) packaging/manifests.sh target/debug/nodegroup-status deploy

lint: ## rustfmt and clippy; needs only Rust
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/reader.rs
	cargo clippy --locked --all-targets -- -D warnings

audit: tools fuzz-target ## Scripts, Python, the workflows, alert rules, licences and duplicate crates
	git ls-files '*.sh' .ci/run | xargs shellcheck
	MYPYPATH=tests/e2e mypy --strict bench tests/record $(addprefix tests/e2e/,following.py lab.py setups.py proxy.py prometheus.py chart.py exporter.py)
	$(WITH_TOOLS) ruff check bench tests/record $(LINTED_TESTS)
	$(WITH_TOOLS) actionlint
	$(WITH_TOOLS) helm lint --strict deploy/chart
	$(WITH_TOOLS) promtool test rules deploy/alerts_test.yaml
	$(WITH_TOOLS) cargo-deny --locked check licenses bans

static: ## target/dist/nodegroup-status, with no need of a C library
	cargo rustc --locked --profile dist $(STATIC)

dist: static ## This platform's release archives, the krew manifest and the chart, in target/package; needs helm
	packaging/archives.sh target/dist/nodegroup-status target/package
	$(WITH_TOOLS) packaging/release.sh target/package "$(RELEASE_URL)" "$(IMAGE)"

tools: ## Installs what audit, e2e and the benchmarks need
	tests/e2e/install-tools.sh "$(TOOLS)"

e2e: tools ## Against etcd, kube-apiserver, both operators and the real clients, on loopback
	cargo rustc --locked $(STATIC)
	cp target/debug/nodegroup-status target/debug/nodegroup-status-static
	cargo build --locked
	cd tests/e2e && $(UNITTEST) $(or $(TESTS),$(filter-out $(LONG_TESTS),$(notdir $(wildcard tests/e2e/test_*.py))))
	$(if $(TESTS),,cd tests/e2e && echo $(LONG_TESTS) | xargs -n 1 -P 2 env $(UNITTEST))

bench: tools ## Large files, side by side with other readers
	cargo build --locked --profile dist --bins --examples
	python3 bench/files.py

bench-cluster: tools static ## 5,000 nodes under the live commands, serve and shell-operator
	$(WITH_TOOLS) PYTHONPATH=tests/e2e NODEGROUP_STATUS_BIN="$(CURDIR)/target/dist/nodegroup-status" \
		python3 bench/cluster.py $(PARTS)

record-cluster-api: tools ## Rewrites testdata/recordings/cluster-api-* from the real controller
	set -e; for version in $(CLUSTER_API_VERSIONS); do \
		GOBIN="$(TOOLS)/cluster-api/$$version" go -C tests/record/tools/$$version install tool; \
		$(ISOLATED) python3 tests/record/cluster_api.py $$version "$(TOOLS)/cluster-api/$$version" \
			testdata/recordings/cluster-api-$$version; \
	done

record-karpenter: tools ## Rewrites testdata/recordings/karpenter from the real controller, and tests wait and watch on it
	cargo build --locked
	GOBIN="$(TOOLS)/karpenter" GOGC=400 go -C tests/record/tools/karpenter install \
		-gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' tool
	$(ISOLATED) python3 tests/record/karpenter.py "$(TOOLS)/karpenter" testdata/recordings/karpenter

record-mcm: tools ## Rewrites testdata/recordings/mcm from the real controller, and tests wait and watch on it
	cargo build --locked
	GOBIN="$(TOOLS)/mcm" go -C tests/record/tools/mcm install tool
	$(ISOLATED) python3 tests/record/mcm.py "$(TOOLS)/mcm" testdata/recordings/mcm

fuzz-target: ## Checks that the fuzz target compiles; stable Rust is enough
	cp fuzz/Cargo.toml.in fuzz/Cargo.toml
	cp Cargo.lock fuzz/
	RUSTFLAGS='--cfg fuzzing' cargo check --manifest-path fuzz/Cargo.toml

fuzz: fuzz-target ## The reader under libFuzzer; needs nightly Rust and cargo-fuzz
	mkdir -p fuzz/corpus/reader
	cp testdata/cluster/hook-snapshot.json testdata/recordings/magnum-failed-by-quota/*.json fuzz/corpus/reader
	for input in testdata/*/*/input.*; do cp "$$input" "fuzz/corpus/reader/$$(echo "$$input" | tr / -)"; done
	cargo +nightly fuzz run --sanitizer none reader -- -max_total_time=$(FUZZ_SECONDS) -max_len=8192
