#!/usr/bin/env bash
# The main step of action.yml, which sets the GATE_ variables from its inputs.
set -euo pipefail

options=(--out "$GATE_OUT")
case $GATE_REDACT in
  true) options+=(--redact) ;;
  false) ;;
  *) echo "rerunproof: the input redact must be true or false" >&2 && exit 2 ;;
esac
if [[ -n $GATE_BASELINE && -z $GATE_SHARD ]]; then options+=(--baseline "$GATE_BASELINE"); fi
read -ra more <<<"${GATE_ARGS//$'\n'/ }"
if [[ -n $GATE_DEPTH ]]; then more+=(--depth "$GATE_DEPTH"); fi
case $GATE_CACHE in
  true) more+=(--cache "$RUNNER_TEMP/rerunproof-cache") ;;
  false) ;;
  *) echo "rerunproof: the input cache must be true or false" >&2 && exit 2 ;;
esac

started=$(mktemp)
trap 'rm -f "$started"' EXIT
status=0
if [[ $GATE_MERGE == true ]]; then
  for name in index.json report.json; do
    mapfile -d '' -t reports < <(find "$GATE_OUT-shards" -maxdepth 2 -name "$name" -print0)
    if ((${#reports[@]} > 0)); then break; fi
  done
  rerunproof merge "${options[@]}" "${reports[@]}" || status=$?
elif [[ -n $GATE_SHARD ]]; then
  rerunproof run "$GATE_CONFIG" --shard "$GATE_SHARD" "${options[@]}" "${more[@]}" | sed -E '/^::(error|warning|notice) /d' || status=$?
else
  rerunproof run "$GATE_CONFIG" "${options[@]}" "${more[@]}" || status=$?
fi
# After bad usage, a summary there is not this run's. One broken config among several still gives an index.
if [[ $status == 2 && ! $GATE_OUT/index.json -nt $started ]] || [[ ! -f $GATE_OUT/summary.md ]]; then exit $((status == 0 ? 3 : status)); fi

echo "written=true" >>"$GITHUB_OUTPUT"
if [[ -n $GATE_SHARD ]]; then
  # The merge gives the verdict, the summary and the annotations, once, and against the baseline.
  echo "suffix=-shard-${GATE_SHARD%/*}" >>"$GITHUB_OUTPUT"
  exit 0
fi
verdicts=([0]=pass [1]=fail [2]=broken [3]=inconclusive)
echo "verdict=${verdicts[status]:-}" >>"$GITHUB_OUTPUT"
cat -- "$GATE_OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
