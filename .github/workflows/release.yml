# Publishes the tarball, the wheel and their checksums for a tag such as v0.2.0.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    # The system that it is built on decides the oldest glibc that it runs on.
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: ci/package
      - name: Check that the tag names this version
        run: ls "build/dist/rerunproof-${GITHUB_REF_NAME#v}-linux-$(uname -m).tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: build/dist

  publish:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - name: Run the demo from the tarball
        run: |
          sha256sum --check SHA256SUMS
          tar -xzf ./*.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          cd "$RUNNER_TEMP" && bin/rerunproof demo
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
