name: Iceberg overwrite (fixed)
run: [python3, load.py, overwrite, "{batch}", "{input}"]
targets:
  - iceberg: catalog.db
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
metrics:
  revenue: select order_date, sum(total_cents) as cents from sales.orders group by 1
