name: dbt schema change (broken)
# DuckDB does not create its file atomically, so that is done before any fault.
setup: dbt compile
run: dbt run
env: {MODELS: schema-change/broken}
scratch: [logs/, target/]
targets:
  - duckdb: warehouse.duckdb
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
records: {key: [order_id], version: updated_at}
