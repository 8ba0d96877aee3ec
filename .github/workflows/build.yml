name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # As root, the script installs the system packages that it needs.
      - run: sudo env "PATH=$PATH" .ci/run

  site:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python packaging/bootstrap.py docs
      - uses: actions/upload-artifact@v4
        with:
          name: manual
          path: build/site
          if-no-files-found: error

  lowest-versions:
    runs-on: ubuntu-22.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Qt's system libraries
        run: >-
          sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libfontconfig1
          libglib2.0-0 libxkbcommon0 fonts-dejavu-core
      - run: python packaging/check_lowest.py --numprocesses=auto --dist=worksteal

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The app needs a glibc as new as the one that it was built with, so take an old one.
          - os: ubuntu-22.04
            build: sudo env "PATH=$PATH" python
            check: xvfb-run -a .venv/bin/python
          - os: windows-2022
            build: python
            check: .venv/Scripts/python
          - os: macos-15
            build: python
            check: .venv/bin/python
          - os: macos-15-intel
            build: python
            check: .venv/bin/python
    name: build (${{ matrix.os }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the X server for the check
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb xauth desktop-file-utils
      - name: Build
        run: ${{ matrix.build }} packaging/bootstrap.py build
      - name: Check the archive
        run: ${{ matrix.check }} packaging/check_build.py
      - name: Make the installer
        if: runner.os == 'Windows'
        run: python packaging/installer.py
      - uses: actions/upload-artifact@v4
        with:
          name: milgui-${{ matrix.os }}
          path: dist/milgui-*
          compression-level: 0
          if-no-files-found: error
