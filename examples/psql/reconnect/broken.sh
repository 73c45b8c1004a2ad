#!/bin/sh
# Appends a file once, and tries again if the connection fails.
set -eu
sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }
checksum=$(sha256sum <"$1")

loaded=$(sql -c "select 1 from loaded_files where checksum = '$checksum'")
[ -z "$loaded" ] || exit 0
for _ in 1 2 3; do
  sql --single-transaction -c "insert into loaded_files values ('$checksum') on conflict do nothing" \
    -c '\copy order_log from pstdin csv header' <"$1" && exit 0
done
exit 1
