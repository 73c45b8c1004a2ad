run: [/usr/bin/python3, -S, publish.py, "{batch}", "{input}"]
targets: [{sqlite: warehouse.db}]
watermark: select 'readings', max(seen_at) from reading_log

certify:
  contract: 1
  files: [publish.py]
  datasets:
    readings:
      columns: {site: text, probe: integer, day: date, value: nullable integer, seen_at: instant}
      key: [site, probe]
      version: seen_at
      partition: day
      facts: select site, probe, day, amount as value, max(seen_at) as seen_at from reading_log group by site, probe
      history: select site, probe, day, amount as value, seen_at from reading_log
  ledger: select load_id as batch_id from load
  outcomes:
    already_published: {output: nothing to do}
    invalid: {exit: 1}
    conflict: {exit: 73}
