name: paged API (broken)
sources:
  shop: {http: "python3 mock_api.py {port}"}
deliver: mkdir -p served && cp {input} served/
run: python3 sync.py give-up {source.shop}
targets:
  - sqlite: shop.db
depth: full
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
