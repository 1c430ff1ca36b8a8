name: tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  locked:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Ubuntu's own chromium is a snap, which cannot read the tests' temporary files.
      - run: sudo ln -sf "$(command -v google-chrome)" /usr/local/bin/chromium
      - run: .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint .ci/pins.txt ".[pillow,opencv,torch,torchvision,skimage,scipy,onnxruntime,dev]"
      - name: The libraries keep their promises here
        run: >-
          pytest tests/adapters/test_conformance.py --numprocesses=auto --dist=loadgroup
          --libraries=pillow,opencv,torch,torchvision,skimage,scipy,onnxruntime
      - name: Processes and files work here
        run: pytest tests/runner/test_workers.py tests/reports/test_report_folders.py tests/pins/test_stored_files.py -m "not slow"

  weekly:
    if: github.event_name == 'schedule'
    strategy:
      fail-fast: false
      matrix:
        session: [slow, latest, oldest, arm]
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: sudo ln -sf "$(command -v google-chrome)" /usr/local/bin/chromium
      - run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends imagemagick qemu-user-static
      - run: pip install --constraint .ci/pins.txt -e ".[$EXTRAS]"
        env:
          EXTRAS: ${{ (matrix.session == 'latest' || matrix.session == 'oldest') && 'dev' || 'all,dev' }}
      - run: nox -s ${{ matrix.session }}
