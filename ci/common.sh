# shellcheck shell=bash
# Sourced by the scripts in ci/. Leaves the shell in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${RERUNPROOF_BUILD_JOBS:-$(nproc)}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rerunproof

step() {
  printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
}

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# packages_for build|package|test|ci|arm: the names in ci/packages.txt that the stage needs.
packages_for() {
  local name stage
  while read -r name stage _; do
    # Debian 12's default Boost is too old, and later systems have no 1.81.
    if [[ $name == libboost-dev ]] && grep -qx VERSION_CODENAME=bookworm /etc/os-release; then name=libboost1.81-dev; fi
    if [[ -z $stage || $1 == "$stage" || ($1 == ci && $stage != arm) ]]; then echo "$name"; fi
  done < <(grep -vE '^\s*(#|$)' ci/packages.txt)
}

# install_packages STAGE [PACKAGE...]: whichever of that stage's packages, and of the others, this machine lacks.
install_packages() {
  local name missing=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian: install the equivalents of ci/packages.txt yourself." >&2
    return
  fi
  for name in $(packages_for "$1") "${@:2}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  step "Installing ${missing[*]}"
  # One unreachable third-party source fails the update, but not the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure SOURCE BUILD [CMAKE_ARGUMENT...]
configure() {
  local source=$1 build=$2 first_time=()
  shift 2
  [[ -f $build/CMakeCache.txt ]] || first_time=(-G Ninja -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold)
  cmake -S "$source" -B "$build" --log-level=WARNING "${first_time[@]}" \
    "-DRERUNPROOF_WERROR=${RERUNPROOF_WERROR:-OFF}" "$@"
}

# compile BUILD [TARGET], where BUILD is directly under a checkout.
# These settings let checkouts at different paths share ccache's results. The tests' two path macros are left out of
# its key, which is safe because it then hashes the preprocessed source, where a use of either one shows.
compile() {
  CCACHE_BASEDIR=$(realpath "$1/..") CCACHE_NOHASHDIR=1 CCACHE_NODIRECT=1 CCACHE_INODECACHE=1 \
    CCACHE_IGNOREOPTIONS='-DSOURCE_DIR=* -DPROGRAM_DIR=*' \
    CCACHE_SLOPPINESS=time_macros,include_file_ctime,include_file_mtime \
    cmake --build "$(realpath "$1")" --parallel "$jobs" --target "${2:-all}"
}

# run_tests BUILD [CTEST_ARGUMENT...]. CTest lists the tests that were skipped; this adds why.
run_tests() {
  local build=$1
  shift
  ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
  sed -n '/: Skipped$/{n;s/^/Skipped because: /p}' "$build/Testing/Temporary/LastTest.log" | sort -u
}

# conda_tool NAME: installs a program from conda-forge into the cache, once, and prints its path.
conda_tool() {
  local prefix=$cache/$1
  if [[ ! -x $prefix/bin/$1 ]]; then
    command -v micromamba >/dev/null || { echo "Install $1, or micromamba to fetch it." >&2 && return 1; }
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 || return 1
  fi
  echo "$prefix/bin/$1"
}
