name: Delta overwrite on S3 (fixed)
run: [python3, load.py, overwrite, "{batch}", "{input}", "s3://lake/orders"]
targets:
  - delta: s3://lake/orders
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
metrics:
  revenue: select order_date, sum(total_cents) as cents from orders group by 1
