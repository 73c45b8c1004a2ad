# The last load.sh of docs/guide.md, which knows nothing of the contract. Certify it with:
#   rerunproof certify certify.yaml --level crash-safe
name: guide-load

# Turns an attempt into the CSV file that the script reads.
deliver: |
  mkdir -p data
  echo id,updated_at,cents > data/{batch}.csv
  cat {input}/orders/*.jsonl | sed 's/"[a-z_]*"://g; s/[{}"]//g' >> data/{batch}.csv
run: [sh, load.sh, "data/{batch}.csv"]
targets:
  - sqlite: shop.db

certify:
  contract: 2
  capabilities: []
  files: [load.sh]
  datasets:
    orders:
      columns: {id: integer, updated_at: utc, cents: integer}
      key: id
      version: updated_at
      facts: orders
