# Include this file, and extend .rerunproof, or .rerunproof-shard and .rerunproof-merge, as the two examples beside it do.
#
# RERUNPROOF_RELEASE   the URL of a folder with a release's files, unless the job's image has rerunproof
# RERUNPROOF_SHA256    the checksum that the tarball for the runner's architecture must have (default: the one that the release lists)
# RERUNPROOF_SOURCE    a git URL to build from instead
# RERUNPROOF_REF       a branch, tag or commit of it (default: its HEAD)
# RERUNPROOF_CONFIG    the config file, or a folder that has several further down (default: rerunproof.yaml)
# RERUNPROOF_ARGS      more options for `rerunproof run`, split at spaces
# RERUNPROOF_DEPTH     quick, light or full (default: the one that the config or the baseline has)
# RERUNPROOF_CACHE     a folder of verdicts, which the job's `cache` should keep
# RERUNPROOF_BASELINE  a report.json or an output folder whose findings are known
# RERUNPROOF_REDACT    "true" drops cell values and the pipeline's output, and keeps saved cases out of the artifacts

.rerunproof-prepare: &prepare
  - |
    if [ -n "${RERUNPROOF_RELEASE:-}" ] && ! command -v rerunproof; then
      command -v curl || { apt-get update -qq && apt-get install -y -qq curl ca-certificates; }
      # The folder is the same in every job, since the PATH is a part of the cache's key.
      folder="${CI_PROJECT_DIR:-$PWD}.tmp/rerunproof-release"
      rm -rf "$folder"
      mkdir -p "$folder"
      curl -fsSL --retry 3 -o "$folder/SHA256SUMS" --url "$RERUNPROOF_RELEASE/SHA256SUMS"
      line=$(grep -m1 -E "^[0-9a-f]{64}  rerunproof-[0-9.]+-linux-$(uname -m)\.tar\.gz\$" "$folder/SHA256SUMS")
      curl -fsSL --retry 3 -o "$folder/tarball" --url "$RERUNPROOF_RELEASE/${line##* }"
      echo "${RERUNPROOF_SHA256:-${line%% *}}  $folder/tarball" | sha256sum -c
      tar -xzf "$folder/tarball" -C "$folder" --strip-components=1
      PATH="$folder/bin:$PATH"
    elif ! command -v rerunproof; then
      command -v git || { apt-get update -qq && apt-get install -y -qq git ca-certificates; }
      git init -q /tmp/rerunproof-source
      git -C /tmp/rerunproof-source fetch -q --depth 1 "${RERUNPROOF_SOURCE:?set it to the git URL of rerunproof, or set RERUNPROOF_RELEASE}" "${RERUNPROOF_REF:-HEAD}"
      git -C /tmp/rerunproof-source checkout -q FETCH_HEAD
      /tmp/rerunproof-source/ci/build
      PATH="/tmp/rerunproof-source/build/bin:$PATH"
    fi
    case "${RERUNPROOF_REDACT:-false}" in
      true) redact=--redact ;;
      false) redact= ;;
      *) echo "RERUNPROOF_REDACT must be true or false" >&2; exit 2 ;;
    esac
    status=0

.rerunproof:
  script:
    - *prepare
    - |
      rerunproof run "${RERUNPROOF_CONFIG:-rerunproof.yaml}" $redact \
        ${RERUNPROOF_DEPTH:+--depth "$RERUNPROOF_DEPTH"} ${RERUNPROOF_CACHE:+--cache "$RERUNPROOF_CACHE"} \
        ${RERUNPROOF_BASELINE:+--baseline "$RERUNPROOF_BASELINE"} ${RERUNPROOF_ARGS:-} || status=$?
      [ -z "$redact" ] || rm -rf rerunproof-out/cases rerunproof-out/*/cases
      exit "$status"
  artifacts:
    when: always
    paths: [rerunproof-out/]
    reports:
      junit: rerunproof-out/junit.xml

# Extend this too. A change gets a quick answer, and none is worked out twice. A schedule tries everything anew.
.rerunproof-by-event:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      variables: {RERUNPROOF_DEPTH: full}
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables: {RERUNPROOF_DEPTH: quick, RERUNPROOF_CACHE: .rerunproof-cache}
  cache:
    key: $CI_JOB_NAME_SLUG
    paths: [.rerunproof-cache/]
    when: always

# A shard succeeds once it has written its report, whatever that says: the merge gives the verdict.
.rerunproof-shard:
  extends: .rerunproof
  parallel: 4
  script:
    - *prepare
    - |
      out="rerunproof-shards/$CI_NODE_INDEX"
      rerunproof run "${RERUNPROOF_CONFIG:-rerunproof.yaml}" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "$out" $redact \
        ${RERUNPROOF_DEPTH:+--depth "$RERUNPROOF_DEPTH"} ${RERUNPROOF_CACHE:+--cache "$RERUNPROOF_CACHE"} \
        ${RERUNPROOF_ARGS:-} || status=$?
      [ -z "$redact" ] || rm -rf "$out/cases" "$out"/*/cases
      [ -f "$out/report.json" ] || [ -f "$out/index.json" ] || exit "$status"
  artifacts:
    paths: [rerunproof-shards/]
    reports: null

.rerunproof-merge:
  extends: .rerunproof
  script:
    - *prepare
    - rerunproof merge rerunproof-shards/*/ $redact ${RERUNPROOF_BASELINE:+--baseline "$RERUNPROOF_BASELINE"}
