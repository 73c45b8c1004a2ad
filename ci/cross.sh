# shellcheck shell=bash
# Sourced after common.sh by the scripts that build for another architecture, which is named as `uname -m` names it.

declare -A debian_architecture=([x86_64]=amd64 [aarch64]=arm64)

# unpack_packages ARCHITECTURE ROOT PACKAGE...: this release of Debian's packages and all that they depend on, in a new
# folder. None of their scripts is run and the machine's own packages are left alone, so it needs no root.
unpack_packages() {
  local architecture=${debian_architecture[$1]} root=$2 archive name
  local state=${cache:?}/apt-$architecture database=$2.new/var/lib/dpkg
  local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State=$state" -o Dir::State::status=/dev/null -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
  rm -rf "$root" "$root.new" "$state/archives"
  mkdir -p "$state"/{lists,archives}/partial "$database/info" "$root.new"/usr/{bin,sbin,lib}
  ln -s usr/bin usr/sbin usr/lib "$root.new"
  # One unreachable third-party source fails the update, but not the download.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --download-only --no-install-recommends "${@:3}"
  for archive in "$state"/archives/*.deb; do
    # With these two records, dpkg-query tells where a file came from.
    name=$(dpkg-deb --field "$archive" Package)
    dpkg-deb --fsys-tarfile "$archive" | tar -xv --keep-directory-symlink -C "$root.new" |
      sed 's,^\.,,; s,/$,,; /^$/d' >"$database/info/$name.list"
    { dpkg-deb --field "$archive" && printf 'Status: install ok unpacked\n\n'; } >>"$database/status"
  done
  rm -r "$state/archives"
  # A link to an absolute path would lead out of the folder.
  find "$root.new/usr/lib" -lname '/*' -printf '%l\0%p\0' |
    while IFS= read -rd '' target && IFS= read -rd '' link; do ln -sfnr "$root.new$target" "$link"; done
  mv "$root.new" "$root"
}

# cross_build ARCHITECTURE TARGET: builds into build-ARCHITECTURE, against the libraries in build-ARCHITECTURE/root.
cross_build() {
  local build=$PWD/build-$1 libraries
  install_packages package "g++-${1/_/-}-linux-gnu"
  libraries=$({ packages_for test | grep -vx dpkg-dev | grep -- '-dev$' && echo libc6-dev; } | sort)
  if [[ ! -d $build/root || $(<"$build/libraries") != "$libraries" ]]; then
    step "Fetching the libraries for $1"
    mkdir -p "$build" && : >"$build/libraries"
    # shellcheck disable=SC2086
    unpack_packages "$1" "$build/root" $libraries
    echo "$libraries" >"$build/libraries"
  fi
  step "Building $2 for $1"
  # A cross compiler does not find mold.
  configure . "$build" --toolchain cmake/cross.cmake "-DCMAKE_SYSTEM_PROCESSOR=$1" "-DCMAKE_SYSROOT=$build/root" \
    -DCMAKE_EXE_LINKER_FLAGS= --no-warn-unused-cli
  compile "$build" "$2"
}
