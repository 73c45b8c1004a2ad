name: dbt lookback (broken)
# DuckDB does not create its file atomically, so that is done before any fault.
setup: mkdir landing && dbt compile
deliver: cp {input} landing
run: dbt run
env: {MODELS: lookback/broken}
scratch: [logs/, target/]
targets:
  - duckdb: warehouse.duckdb
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
records: {key: [order_id], version: updated_at}
promises: {max_lateness: 4h}
