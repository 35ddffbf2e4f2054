name: Test

on:
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, node: 20 }
          - { os: ubuntu-24.04, node: 22 }
          - { os: ubuntu-24.04, node: 24 }
          - { os: macos-15, node: 22 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/surgkit/libtorch
          key: downloads-${{ matrix.os }}-${{ hashFiles('packages/engine-torch/src/libtorch.ts') }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y g++-aarch64-linux-gnu qemu-user openmpi-bin
      - run: bash .ci/run
