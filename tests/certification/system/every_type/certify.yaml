deliver: mkdir -p inbox && cat {input}/prices/*.jsonl > inbox/{batch}
run: [/usr/bin/python3, -S, publish.py, "inbox/{batch}"]
targets: [{sqlite: shop.db}]

certify:
  contract: 2
  capabilities: [history]
  files: [publish.py]
  datasets:
    prices:
      columns:
        sku: text(40)
        lsn: integer
        price: nullable decimal(20,4)
        weight: float
        sold: boolean
        stock: integer(32)
        seen: instant
      key: sku
      version: lsn
      facts: select sku, max(lsn) as lsn, price, weight, sold, stock, seen from price_log group by sku
      history: price_log
