# Copy to .github/workflows/rerunproof.yml. Replace OWNER with the account that hosts rerunproof.
name: rerunproof

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # Install what the pipeline itself needs here.
      - uses: OWNER/rerunproof/ci/github@v0.2.0
        with:
          config: rerunproof.yaml
