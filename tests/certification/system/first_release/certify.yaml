name: reference-pipeline

run: [sh, publish.sh, "{batch}", "{input}"]
targets:
  - sqlite: warehouse.db
watermark: select source, upper_bound from watermarks
side_effects: [outbox/, audit/]
promises: {concurrent: true, durable: true}

certify:
  contract: 1
  files: [publish.sh]
  datasets:
    orders: {facts: orders, history: orders_history}
    customers: {facts: customers, history: customers_history}
  ledger: ledger
  outcomes:
    published: {output: PUBLISHED}
    already_published: {output: ALREADY_PUBLISHED}
    invalid: {exit: 3, output: INVALID_BATCH}
    conflict: {exit: 4, output: CONFLICT}
