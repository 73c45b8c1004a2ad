# Copy to .github/workflows/rerunproof.yml. Replace OWNER with the account that hosts rerunproof.
name: rerunproof

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: ${{ github.event_name == 'schedule' && 240 || 30 }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      # Install what the pipeline itself needs here.
      - uses: OWNER/rerunproof/ci/github@v0.2.0
        with:
          config: rerunproof.yaml
          # A change gets a quick answer, and none is worked out twice. Each night, everything is tried anew.
          depth: ${{ github.event_name == 'schedule' && 'full' || 'quick' }}
          cache: ${{ github.event_name != 'schedule' }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

  # Make this the required check. It runs even if a shard died, since GitHub counts a skipped job as passed.
  gate:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/rerunproof/ci/github@v0.2.0
        with:
          merge: true
