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
          cache: pip
      - name: Keep the downloaded weights
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: weights-${{ hashFiles('models/sonant_models/*/packages.py') }}
      - name: Install
        run: python -m pip install -c constraints.txt -e ".[dev]" -e "./clients[menubar]"
      - name: Build the models, and check them on Core ML
        run: |
          sonant models build --backend coreml
          sonant doctor --backend coreml | tee doctor.txt
      - name: Fail if a model fell back to milrun
        run: |
          if grep -E ' ok +milrun ' doctor.txt; then exit 1; fi
      - name: Test
        if: ${{ !cancelled() }}
        run: pytest
      - name: Benchmark each stage and a long text, on both back ends
        if: ${{ !cancelled() }}
        run: |
          for backend in coreml numpy; do
            export SONANT_BACKEND="$backend"
            sonant models build
            { echo '```'; sonant doctor; echo '```'; python benchmarks/book.py; } | tee -a "$GITHUB_STEP_SUMMARY"
          done
