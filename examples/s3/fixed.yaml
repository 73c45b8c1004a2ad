name: boto3 upload (fixed)
run: python3 upload.py steady {batch} {input}
targets:
  - files: s3://lake/orders/
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
