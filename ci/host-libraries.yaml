# ci/check-install runs this from the wheel, on an old system and on a new one. It takes in what must suit that system's
# C library: libfaketime and rerunproof-sleep.so in the pipeline, and libduckdb in the program that reads its file.
run: |
  set -e
  python3 -c 'import datetime; assert datetime.date.today().year in (2020, 2090)'
  ./waiter
  mkdir -p out && cp rows.parquet out/
targets:
  - files: out
batches:
  - {id: "2020", at: "2020-03-09T12:00:00Z"}
  - {id: "2090", at: "2090-03-09T12:00:00Z"}
