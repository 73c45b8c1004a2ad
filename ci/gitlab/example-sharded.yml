# For .gitlab-ci.yml, with a copy of rerunproof.yml in ci/. Set RERUNPROOF_RELEASE in the project's CI/CD variables.
# Add a nightly pipeline schedule for the run at full depth.
include:
  - local: ci/rerunproof.yml

rerunproof-shard:
  extends: [.rerunproof-shard, .rerunproof-by-event]
  parallel: 4
  # Install what the pipeline itself needs in before_script.

rerunproof:
  extends: [.rerunproof-merge, .rerunproof-by-event]
  cache: []
  needs: [rerunproof-shard]
