name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Install linters
        run: |
          cargo install --locked cargo-machete@0.9.1
          GOBIN=~/.cargo/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      - run: npm run check

  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: win32-x64, runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: darwin-x64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: linux-x64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu.2.17 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu.2.17 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: runner.os == 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version: '3.13'
      - name: Install a linker for glibc 2.17
        if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      # The runners have pwsh. On the PATH, bwrap would become the sandbox of every test.
      - name: Install bubblewrap for the tests of drafts
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          mkdir -p .cache/shells/bin && sudo mv /usr/bin/bwrap .cache/shells/bin/
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build the addon and test that very file
        run: npm test -- --target ${{ matrix.target }}
      - run: npm run scan
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: npm/${{ matrix.platform }}
          if-no-files-found: error

  pack:
    needs: [check, build]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Put each addon in npm/<platform>
        uses: actions/download-artifact@v5
        with:
          pattern: '{win32,darwin,linux}-*'
          path: npm
      - run: npm run scan
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: dsh-tabbit-brain-*.tgz
          if-no-files-found: error
