name: luigi LocalTarget (fixed)
run: python3 -m luigi --module tasks Fixed --day {batch} --local-scheduler
targets:
  - files: orders
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
