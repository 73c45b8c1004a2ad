# What `rerunproof demo` runs: a quicker cut of rerunproof.yaml, with two batches and no generated ones.
name: reference-pipeline

extract: [reference-pipeline, extract, --batch, "{batch}", --source, "{input}", --raw, "{raw}"]
raw: raw/batch_id={batch}/attempt_id={attempt}
manifest: manifest.json
run: [reference-pipeline, publish, --batch, "{batch}", --raw, "{raw}"]
side_effects: [outbox/, audit/]

targets:
  - sqlite: warehouse.db

batches:
  - {id: "2026-03-01", input: batches/2026-03-01}
  - {id: "2026-03-02", input: batches/2026-03-02}

metrics:
  revenue: select order_date, count(*) as orders, sum(total_cents) as cents from orders group by 1

promises:
  on_reuse: reject
