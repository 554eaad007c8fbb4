name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  app:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux build needs at least the C library of the system that built it.
          - { os: ubuntu-22.04, programs: dist/ClipDesk, venv: .venv/bin }
          - { os: macos-15, programs: dist/ClipDesk.app/Contents/MacOS, venv: .venv/bin }
          - { os: windows-2022, programs: dist/ClipDesk, venv: .venv/Scripts }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - name: Keep the models between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ runner.os }}-${{ hashFiles('resources/models.toml') }}

      - if: runner.os == 'Linux'
        run: >-
          sudo apt-get update && sudo apt-get install -y libimage-exiftool-perl libglib2.0-0
          libgl1 libegl1 libfontconfig1 libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0
          libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libgssapi-krb5-2
      - if: runner.os == 'macOS'
        run: brew install exiftool
      - if: runner.os == 'Windows'
        run: choco install --no-progress exiftool innosetup

      - name: Test
        run: python packaging/bootstrap.py test
      - name: Build
        id: build
        if: ${{ !cancelled() }}
        run: python packaging/build_app.py
      - name: Test the built app
        id: built
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        env:
          CLIPDESK_APP: ${{ matrix.programs }}
        run: ${{ matrix.venv }}/pytest tests/packaging/test_built_app.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.built.outcome == 'success' }}
        with:
          name: ClipDesk-${{ runner.os }}
          path: dist/ClipDesk-*
          compression-level: 0
          if-no-files-found: error
