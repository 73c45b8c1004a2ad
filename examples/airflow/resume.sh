#!/bin/sh
# Usage: resume.sh DAG DAY TASK...   Give all its tasks, in an order that fits their dependencies.
# Runs a DAG as the scheduler does after a failure: a task that has succeeded is not run again.
set -eu
dag=$1 day=$2
shift 2
succeeded=$dag.$day.succeeded

for task; do
  ! grep -qsxF -- "$task" "$succeeded" || continue
  # Unlike `tasks test`, this fails when the task does.
  others=$(printf '%s\n' "$@" | grep -vxF -- "$task" | sed 's/[.]/[.]/g' | paste -sd '|')
  airflow dags test "$dag" "$day" --mark-success-pattern "^($others)\$"
  printf '%s\n' "$task" >>"$succeeded"
done
# So that a replay runs every task, as it does when the DAG run is cleared.
rm "$succeeded"
