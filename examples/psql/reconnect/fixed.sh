#!/bin/sh
# Appends a file once, and tries again if the connection fails.
set -eu
sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }
checksum=$(sha256sum <"$1")

for _ in 1 2 3; do
  loaded=$(sql -c "select 1 from loaded_files where checksum = '$checksum'") || continue
  [ -z "$loaded" ] || exit 0
  sql --single-transaction -c "insert into loaded_files values ('$checksum')" \
    -c '\copy order_log from pstdin csv header' <"$1" && exit 0
done
exit 1
