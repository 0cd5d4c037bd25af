name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container:
      # The tests use Debian 12's Ruby, Chromium and clangd. bubblewrap needs privileges to make namespaces.
      image: python:3.11-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/cache@v4
        with:
          path: ~/.cache/strut/models
          key: models-${{ hashFiles('src/strut/models/hub/known_models.py', 'src/strut/models/encoders/built_in.py') }}
      - name: Install the programs that the tests use
        run: |
          apt-get update
          xargs apt-get install --yes --no-install-recommends < .ci/debian-packages
          go install golang.org/x/tools/gopls@latest
      - run: make test
