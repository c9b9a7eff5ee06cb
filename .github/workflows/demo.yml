name: Action on the demo server

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  demo:
    name: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The demo has faults on purpose, so the gate is left open.
      - id: interview
        uses: ./ # zizmor: ignore[self-repository]
        with:
          args: --demo
          fail-on: never
      - name: Check the outputs
        shell: bash
        env:
          OUTCOME: ${{ steps.interview.outputs.outcome }}
          TOKENS: ${{ steps.interview.outputs.tokens }}
          SARIF: ${{ steps.interview.outputs.sarif }}
        run: |
          test "$OUTCOME" = pass
          test "$TOKENS" -gt 0
          test -s "$SARIF"
