name: mutated-publisher
setup: sqlite3 warehouse.db < schema.sql
run: [/usr/bin/python3, -S, -E, publish.py, "{batch}", "{input}"]
targets: [{sqlite: warehouse.db}]
watermark: select dataset, bound from marks
side_effects: [outbox/]
promises: {concurrent: true, durable: true}

certify:
  contract: 2
  capabilities: [manifest, ledger, id-reuse, history, watermark]
  files: [publish.py]
  datasets:
    orders:
      columns: {id: integer, seen: instant, note: text}
      key: id
      version: seen
      facts: select key as id, version as seen, value as note from orders
      history: select key as id, version as seen, value as note from orders_log
    stock:
      columns: {sku: text, lsn: integer, units: integer}
      key: sku
      version: lsn
      facts: select key as sku, version as lsn, value as units from stock
      history: select key as sku, version as lsn, value as units from stock_log
  ledger: loads
  outcomes:
    already_published: {output: seen before}
    invalid: {exit: 65}
    conflict: {exit: 73}
