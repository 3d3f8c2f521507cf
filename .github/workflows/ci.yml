name: ci
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      # One test runs the last release, which it takes from the history.
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      # The sandbox gets etcd, Kubernetes, sops and age through it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # The job above is the leg for Kubernetes 1.34.
  matrix:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        leg: ["1.25", "1.29", node]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: mamba-org/setup-micromamba@v2
      - run: npx -y deno task matrix --only ${{ matrix.leg }}
