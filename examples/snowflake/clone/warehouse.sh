#!/bin/sh
# Everything that rerunproof asks of Snowflake, through the Snowflake CLI and its default connection.
set -eu

in_test_database() { snow sql --silent --database "$TEST_DATABASE" --schema PUBLIC "$@"; }

# A clone has no load history, so after a restore a correct COPY INTO would load its files again.
refuse_lost_history() {
  [ ! -f reload.sql ] || return 0
  loads=$(in_test_database --format JSON --query "select 'has loaded' as found from information_schema.load_history limit 1")
  case $loads in *'"has loaded"'*)
    echo "the pipeline uses COPY INTO, so a restore needs reload.sql; see README.md" >&2 && exit 1 ;;
  esac
}

case $1 in
  run) in_test_database --filename "$2" --variable "batch=${3:-}" ;;
  query) in_test_database --format JSON --query "$2" ;;
  snapshot)
    refuse_lost_history
    snow sql --silent --query "create database $RERUNPROOF_SNAPSHOT clone $TEST_DATABASE include internal stages"
    ;;
  restore)
    snow sql --silent --query \
      "create or replace database $TEST_DATABASE clone $RERUNPROOF_SNAPSHOT include internal stages"
    [ ! -f reload.sql ] || in_test_database --filename reload.sql --variable "snapshot=$RERUNPROOF_SNAPSHOT"
    ;;
  discard) snow sql --silent --query "drop database if exists $RERUNPROOF_SNAPSHOT" ;;
  *) echo "usage: $0 run FILE [BATCH] | query SQL | snapshot | restore | discard" >&2; exit 2 ;;
esac
