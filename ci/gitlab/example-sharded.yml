# For .gitlab-ci.yml, with a copy of rerunproof.yml in ci/. Set RERUNPROOF_RELEASE in the project's CI/CD variables.
include:
  - local: ci/rerunproof.yml

rerunproof-shard:
  extends: .rerunproof-shard
  parallel: 4
  # Install what the pipeline itself needs in before_script.

rerunproof:
  extends: .rerunproof-merge
  needs: [rerunproof-shard]
