name: Airflow overlap (broken)
setup: airflow db migrate && sqlite3 -bail warehouse.db < schema.sql
run: airflow dags test orders {batch}
env:
  AIRFLOW_HOME: "{workspace}/home"
  AIRFLOW__CORE__DAGS_FOLDER: "{workspace}/overlap/broken.py"
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  PYTHONPATH: "{workspace}"
  TMPDIR: "{workspace}/home"
scratch: [home/]
timeout: 3m
targets:
  - sqlite: warehouse.db
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
promises: {concurrent: true}
