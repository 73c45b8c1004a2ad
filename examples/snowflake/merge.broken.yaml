name: Snowflake merge (broken)
env:
  PYTHONPATH: "{workspace}"
  SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true" # Or the connector asks the clouds' metadata services where it is.
setup: mkdir emulator && python -m fakesnow -d emulator warehouse.py
run: [python, -m, fakesnow, -d, emulator, merge/broken.py, "{input}"]
targets:
  - duckdb: emulator/SHOP.db
ignore:
  "_fs_*": the emulator's own tables
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
  - {id: "2026-03-03", input: data/2026-03-03.csv}
waive:
  atomicity: the emulator commits a merge in parts, which Snowflake does not
