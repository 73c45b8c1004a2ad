"""Publishes one day of orders as a partition of a Parquet folder: load.py append|overwrite FILE."""

import sys

from pyspark.sql import SparkSession


def main(mode: str, file: str) -> None:
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        # Without this, an overwrite removes every other day too.
        .config("spark.sql.sources.partitionOverwriteMode", "dynamic")
        .getOrCreate()
    )
    orders = spark.read.csv(file, header=True, schema="order_id long, order_date date, region string, total_cents long")
    orders.write.partitionBy("order_date").mode(mode).parquet("orders")
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
