name: dlt merge (broken)
setup: [python3, -c, "import duckdb; duckdb.connect('warehouse.duckdb')"]
run: [python3, load.py, broken, "{input}"]
env:
  RUNTIME__DLTHUB_TELEMETRY: "false"
# Each run makes a new working folder there.
scratch: [/tmp]
targets:
  - duckdb: warehouse.duckdb
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
ignore:
  "sales._dlt_*": dlt's own tables
  "sales_staging.*": keeps the last merge's rows
  "*._dlt_id": random
  "*._dlt_load_id": from the clock
