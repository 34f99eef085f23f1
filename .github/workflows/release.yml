# For a tag such as v0.1.0: builds and tries a binary on each platform, and drafts a release with them.
# Started by hand, it only keeps the binaries as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built on, or a later one.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          # With the C runtime linked in, so that nothing has to be installed first.
          - { os: windows-2022, target: x86_64-pc-windows-msvc, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      RUSTFLAGS: ${{ matrix.flags }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: |
          cargo test --locked --release --target "$TARGET" --test all -- programs:: language:: simd::
      - run: cargo build --locked --release --target "$TARGET"
      - run: .ci/smoke "$PWD/target/$TARGET/release/mpas"
      - name: Pack
        run: |
          mkdir "mpas-$TARGET" dist
          cp -R LICENSE README.md programs "mpas-$TARGET"
          if [[ $RUNNER_OS == Windows ]]; then
            cp "target/$TARGET/release/mpas.exe" "mpas-$TARGET"
            7z a "dist/mpas-$TARGET.zip" "mpas-$TARGET"
          else
            cp "target/$TARGET/release/mpas" "mpas-$TARGET"
            tar -czf "dist/mpas-$TARGET.tar.gz" "mpas-$TARGET"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum mpas-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes mpas-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
