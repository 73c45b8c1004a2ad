name: totals (fixed)
run: python3 fixed.py {input}
targets:
  - redis: throwaway
batches:
  - {id: "2026-03-01", input: data/day-2026-03-01.csv}
  - {id: "2026-03-02", input: data/day-2026-03-02.csv}
