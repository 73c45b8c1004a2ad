name: Airflow overlap (fixed)
setup: airflow db migrate && sqlite3 -bail warehouse.db < schema.sql
# max_active_runs is kept by the scheduler, which `dags test` goes around. The lock stands in for it.
run: flock home/active-run airflow dags test orders {batch}
env:
  AIRFLOW_HOME: "{workspace}/home"
  AIRFLOW__CORE__DAGS_FOLDER: "{workspace}/overlap/fixed.py"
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
