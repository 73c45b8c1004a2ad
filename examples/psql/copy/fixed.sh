#!/bin/sh
# Copies the new rows of the application's database, $1, to the warehouse.
set -eu
sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

since=$(sql -c "table copied")
until=$(sql -d "$1" -c "select coalesce(max(line), 0) from orders")
sql -d "$1" -c "copy (select order_id, order_date, status, total_cents, updated_at from orders
                where line > $since and line <= $until) to stdout" >/tmp/new_rows
sql --single-transaction -c "update copied set line = $until" -c '\copy order_log from pstdin' </tmp/new_rows
