name: live-source (fixed)
setup: [sqlite3, -bail, warehouse.db, .read schema.sql, create table progress as select 0 as last_row]
deliver: [sqlite3, -bail, source.db, ".import --csv --skip 1 {input} raw_orders"]
run: [sqlite3, -bail, warehouse.db, .read live-source/fixed.sql]
targets:
  - sqlite: warehouse.db
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
  - {id: "2026-03-03", input: data/2026-03-03.csv}
records: {key: [order_id], version: updated_at}
promises: {live_source: true}
