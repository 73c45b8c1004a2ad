# Publishes the tarballs, the wheels and their checksums for a tag such as v0.2.0.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    # A release carries this system's libraries.
    container: debian:12
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: ci/package
      - name: Check that the tag names this version
        run: ls "build/dist/rerunproof-${GITHUB_REF_NAME#v}-linux-$(uname -m).tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: build/dist

  demo:
    needs: package
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - name: Run the demo from the tarball
        run: |
          sha256sum --check SHA256SUMS
          tar -xzf ./*-"$(uname -m)".tar.gz -C "$RUNNER_TEMP" --strip-components=1
          cd "$RUNNER_TEMP" && bin/rerunproof demo

  publish:
    needs: demo
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
