# For .gitlab-ci.yml, with a copy of rerunproof.yml in ci/. Set RERUNPROOF_RELEASE in the project's CI/CD variables.
include:
  - local: ci/rerunproof.yml

rerunproof:
  extends: .rerunproof
  # Install what the pipeline itself needs in before_script.
