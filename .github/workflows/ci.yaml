name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: tests/e2e/tools/kwok/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/nodegroup-status
          key: tools-${{ hashFiles('tests/e2e/install-tools.sh', 'tests/e2e/tools/**', 'deploy/openstack-requirements.txt') }}
      - run: rustup default 1.95
      # One test runs the binary in a user namespace, which Ubuntu restricts.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --file deploy/Dockerfile --tag nodegroup-status:ci .
      - run: docker run --rm --entrypoint nodegroup-status nodegroup-status:ci --config
      - run: docker build --file deploy/Dockerfile --target exporter --tag nodegroup-status:ci-exporter .
      - run: docker run --rm nodegroup-status:ci-exporter --version
