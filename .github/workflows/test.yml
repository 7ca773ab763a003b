# The tests that need nothing but git. .ci/run has the rest.
name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      # The `rust-version` of Cargo.toml, so that a new lint does not fail an unrelated change.
      RUSTUP_TOOLCHAIN: "1.95"
      INSTA_UPDATE: "no"
    steps:
      # Git on Windows has core.autocrlf on, and .gitattributes overrides it for every file.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --no-self-update --profile minimal --component clippy --component rustfmt
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets --all-features -- -D warnings
      - run: cargo test --locked --no-fail-fast
