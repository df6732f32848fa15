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
  # Built into the executable, for `miesc init --workflow`.
  MIESC_RELEASED_FROM: ${{ github.repository }}

jobs:
  crates:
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
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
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
      - name: Build on Debian 11, so that the executable needs no newer glibc than 2.31
        if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --env MIESC_RELEASED_FROM --volume "$PWD:/source" --workdir /source \
            "docker.io/library/rust:$RUSTUP_TOOLCHAIN-bullseye" cargo install --locked --path crates/miesc --root "$NAME" --no-track
      - name: Build
        if: runner.os != 'Linux'
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo install --locked --path crates/miesc --root "$NAME" --no-track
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

  packages:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: archives
          merge-multiple: true
      - name: Make the npm package and the wheels
        run: |
          cd archives
          for archive in *.tar.gz; do tar -xzf "$archive"; done
          unzip -q ./*.zip
          executables=()
          for executable in miesc-*/bin/miesc*; do
            folder=${executable%%/*}
            executables+=("${folder#miesc-}=$executable")
          done
          ../scripts/package ../dist "${executables[@]}"
      - run: scripts/check-packages dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [crates, container, packages]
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
