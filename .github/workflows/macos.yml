name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, python: "3.11" }
          - { os: macos-26, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Keep the downloaded weights
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: weights-${{ hashFiles('models/sonant_models/*/packages.py') }}
      - name: Install
        run: |
          scripts/install.sh --dev
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Build the models, and check them on Core ML
        run: |
          sonant models build --backend coreml
          sonant doctor --backend coreml
      - name: Race the devices
        run: sonant doctor --speed --json --backend coreml | tee speed.json
      # milrun may win a race, and a hosted runner has no Neural Engine. Every runner has Core ML's CPU.
      - name: Fail if Core ML could not run a stage, or got it wrong
        run: jq -e '[.stages[].results.CPU.seconds | length > 0] | length > 0 and all' speed.json
      - name: Keep the figures
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: speed-${{ matrix.os }}
          path: speed.json
      - name: Test
        if: ${{ !cancelled() }}
        run: pytest
      - name: Benchmark each stage and a long text, on both back ends
        if: ${{ !cancelled() }}
        run: |
          for backend in coreml numpy; do
            export SONANT_BACKEND="$backend"
            sonant models build
            { echo '```'; sonant doctor --speed; echo '```'; python benchmarks/book.py; } | tee -a "$GITHUB_STEP_SUMMARY"
          done
