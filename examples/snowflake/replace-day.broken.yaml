name: Snowflake replace-day (broken)
env:
  PYTHONPATH: "{workspace}"
  SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true" # Or the connector asks the clouds' metadata services where it is.
setup: mkdir emulator && python -m fakesnow -d emulator warehouse.py
run: [python, -m, fakesnow, -d, emulator, replace-day/broken.py, "{batch}", "{input}"]
targets:
  - duckdb: emulator/SHOP.db
ignore:
  "_fs_*": the emulator's own tables
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
