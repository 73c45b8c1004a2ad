#!/usr/bin/env bash
# The first step of action.yml: puts rerunproof on the PATH from a release, and says whether it is there.
# With no release to take, the action builds it. A release that fails its checksum fails the job.
set -euo pipefail

found() {
  echo "found=true" >>"$GITHUB_OUTPUT"
  exit 0
}

no_release() {
  [[ -z $INSTALL_SHA256 ]] || { echo "rerunproof: $1" >&2 && exit 1; }
  echo "rerunproof: $1, so it is built from source"
  exit 0
}

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" --url "$release/$1"
}

if command -v rerunproof; then found; fi

release=$INSTALL_RELEASE
if [[ -z $release && $INSTALL_REF == v[0-9]* ]]; then
  release=$GITHUB_SERVER_URL/$INSTALL_REPOSITORY/releases/download/$INSTALL_REF
fi
[[ -n $release ]] || no_release "the action's ref is not a release's tag"

# The folder is the same in every job, since the PATH is a part of the cache's key.
folder=$RUNNER_TEMP/rerunproof-release
rm -rf "$folder"
mkdir "$folder"
cd "$folder"
download SHA256SUMS || no_release "$release cannot be read"
line=$(grep -m1 -E "^[0-9a-f]{64}  rerunproof-[0-9.]+-linux-$(uname -m)\.tar\.gz\$" SHA256SUMS) ||
  no_release "$release has no build for $(uname -m)"
file=${line##* }
download "$file"
echo "${INSTALL_SHA256:-${line%% *}}  $file" | sha256sum --check
tar -xzf "$file" --strip-components=1
bin/rerunproof --version || no_release "$file does not run on this system"
echo "$PWD/bin" >>"$GITHUB_PATH"
found
