name: Release

on:
  push:
    tags: ["v*"]
  # Everything but the release itself.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  packages:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid --package miesc | sed 's/.*[#@]//')"
      - run: cargo install --locked cargo-deny@0.19.0
      - run: cargo deny check licenses sources
      - run: cargo package --locked --workspace --exclude miesc-benches
      - run: scripts/check-install --debug

  container:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag miesc .
      - name: Prove the bank
        run: |
          docker run --rm --volume "$PWD/examples:/work:ro" miesc \
            audit VulnerableBank.sol --layers 1,2 --budget 10m --format json --fail-on never |
            jq --exit-status 'any(.findings[]; .evidence.level == "proven")'

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runners, so that the executables need no newer glibc.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: miesc-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked --path crates/miesc --root "$NAME" --no-track
      - name: Scan the bank
        run: |
          "$NAME/bin/miesc" scan examples/FixedBank.sol
          "$NAME/bin/miesc" scan examples/VulnerableBank.sol || code=$?
          test "${code:-0}" = 1
      - name: Archive
        run: |
          cp README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          "$NAME/bin/miesc" man --output "$NAME/share/man/man1"
          mkdir dist
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$NAME.zip" "$NAME"; else tar -czf "dist/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [packages, container, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum miesc-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes miesc-* SHA256SUMS
