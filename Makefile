TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nodegroup-status/tools
WITH_TOOLS = PATH="$(TOOLS)/bin:$$PATH"
SAMPLE = testdata/cluster/kubectl.json --now 2026-12-25T09:05:38Z
FUZZ_SECONDS ?= 600

.PHONY: run explain test golden lint static tools e2e bench bench-cluster fuzz

run: ## Patches, events and metrics for the bundled snapshot
	@cargo run --quiet --locked -- $(SAMPLE)

explain: ## What is wrong in the bundled snapshot
	@cargo run --quiet --locked -- explain $(SAMPLE)

test: ## Unit, golden and property tests
	cargo test --locked

golden: ## Rewrites testdata/*/expected.txt; read the diff before you commit it
	SNAPSHOTS=overwrite cargo test --locked --test golden

lint: tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	rustfmt --check --edition 2024 fuzz/reader.rs
	git ls-files '*.sh' .ci/run | xargs shellcheck
	MYPYPATH=tests/e2e mypy --strict bench
	$(WITH_TOOLS) promtool test rules deploy/alerts_test.yaml

static: ## target/release/nodegroup-status, with no need of a C library
	cargo rustc --locked --release --bin nodegroup-status -- -C target-feature=+crt-static -C strip=symbols

tools: ## Installs what lint, e2e and the benchmarks need
	tests/e2e/install-tools.sh "$(TOOLS)"

e2e: tools ## Against etcd, kube-apiserver, both operators and the real clients, on loopback
	cargo build --locked
	cd tests/e2e && $(WITH_TOOLS) python3 -m unittest --verbose $(TESTS)

bench: tools ## Large files, side by side with other readers
	cargo build --locked --release --bins --examples
	python3 bench/files.py

bench-cluster: tools ## 5,000 nodes under shell-operator
	cargo build --locked --release
	$(WITH_TOOLS) PYTHONPATH=tests/e2e NODEGROUP_STATUS_BIN="$(CURDIR)/target/release/nodegroup-status" \
		python3 bench/cluster.py

fuzz: ## Needs nightly Rust and cargo-fuzz
	cp fuzz/Cargo.toml.in fuzz/Cargo.toml
	mkdir -p fuzz/corpus/reader
	cp testdata/cluster/hook-snapshot.json testdata/recordings/magnum-failed-by-quota/*.json fuzz/corpus/reader
	for input in testdata/*/input.*; do cp "$$input" "fuzz/corpus/reader/$$(basename "$${input%/*}")"; done
	cargo +nightly fuzz run --sanitizer none reader -- -max_total_time=$(FUZZ_SECONDS) -max_len=8192
