name: PySpark append (broken)
run: [python3, load.py, append, "{input}"]
env:
  JAVA_TOOL_OPTIONS: -XX:-UsePerfData -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=/tmp/spark-jvm
  SPARK_LOCAL_IP: 127.0.0.1
timeout: 5m
scratch: [/tmp/spark-jvm]
targets:
  - files: orders
batches:
  - {id: "2026-03-01", input: data/2026-03-01.csv}
  - {id: "2026-03-02", input: data/2026-03-02.csv}
