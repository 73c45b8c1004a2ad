name: reconnect (fixed)
setup: psql -Xq -v ON_ERROR_STOP=1 -f reconnect/schema.sql
run: sh reconnect/fixed.sh {input}
targets:
  - postgres: throwaway
batches:
  - {id: "2026-03-01", input: data/day-2026-03-01.csv}
  - {id: "2026-03-02", input: data/day-2026-03-02.csv}
