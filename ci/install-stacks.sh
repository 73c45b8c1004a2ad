#!/usr/bin/env bash
# Installs libduckdb, DuckDB's CLI, Python's deltalake and MinIO from conda-forge, once, outside the repository:
# into $RERUNPROOF_STACKS, or else the user's cache. The tests look there by themselves.
# PyIceberg and boto3 do not install beside deltalake, so they go in a second folder, whose name ends in -iceberg.
# SeaweedFS, MongoDB, and Node with its database clients from npm, have folders of their own too.
# With the argument `examples`, so do Airflow, and PySpark with luigi, which only ci/examples needs.
# Prints the environment that the examples need: eval "$(ci/install-stacks.sh)"
source "$(dirname "$0")/common.sh"

prefix=${RERUNPROOF_STACKS:-$cache/stacks}

is_installed() {
  local folder=$1 package
  for package in "${@:2}"; do
    compgen -G "$folder/conda-meta/${package/=/-}[-.]*.json" >/dev/null || return 1
  done
}

# Usage: install_stack FOLDER PACKAGE[=VERSION]...
install_stack() {
  local folder=$1 verb=create
  ! is_installed "$@" || return 0
  command -v micromamba >/dev/null || { echo "Install micromamba, to fetch ${*:2}." >&2 && exit 1; }
  [[ ! -d $folder/conda-meta ]] || verb=install
  micromamba "$verb" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "${@:2}" >&2
}

install_stack "$prefix" libduckdb=1.5.1 duckdb-cli=1.5.1 deltalake=1.5.0 minio-server=2025.01.20.14.49.07
install_stack "$prefix-iceberg" python=3.13 pyiceberg=0.11.1 sqlalchemy pyarrow boto3
install_stack "$prefix-seaweedfs" seaweedfs=4.09
install_stack "$prefix-mongodb" mongodb
install_stack "$prefix-node" nodejs=20
if [[ ! -d $prefix-node/lib/node_modules/redis ]]; then
  PATH=$prefix-node/bin:$PATH npm install --global --prefix "$prefix-node" --ignore-scripts --no-audit --no-fund \
    --no-update-notifier --silent pg@8 mysql2@3 mongodb@6 redis@4 >&2
fi
if [[ ${1:-} == examples ]]; then
  install_stack "$prefix-airflow" python=3.12 apache-airflow=3.1.8 sqlalchemy=2.0
  install_stack "$prefix-spark" python=3.13 pyspark=4.1 luigi=3.8
  printf 'export AIRFLOW_BIN=%q SPARK_BIN=%q\n' "$prefix-airflow/bin" "$prefix-spark/bin"
fi

printf 'export RERUNPROOF_LIBDUCKDB=%q\n' "$prefix/lib/libduckdb.so"
printf 'export RERUNPROOF_WEED=%q\n' "$prefix-seaweedfs/bin/weed"
printf 'export PYICEBERG_BIN=%q\n' "$prefix-iceberg/bin"
printf 'export NODE_PATH=%q\n' "$prefix-node/lib/node_modules"
printf "export PATH=%q:\"\$PATH\":%q:%q\n" "$prefix/bin" "$prefix-mongodb/bin" "$prefix-node/bin"
