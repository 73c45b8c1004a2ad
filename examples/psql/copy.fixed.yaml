name: copy (fixed)
sources:
  app: {postgres: throwaway}
setup: |
  psql -Xq -v ON_ERROR_STOP=1 -d {source.app} -f copy/source.sql &&
  psql -Xq -v ON_ERROR_STOP=1 -f copy/warehouse.sql
deliver: |
  psql -Xq -d {source.app} < {input} \
    -c '\copy orders (order_id, order_date, status, total_cents, updated_at) from pstdin csv header'
run: sh copy/fixed.sh {source.app}
targets:
  - postgres: throwaway
batches:
  - {id: "2026-03-01", input: data/day-2026-03-01.csv}
  - {id: "2026-03-02", input: data/day-2026-03-02.csv}
