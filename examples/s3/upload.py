"""Lands one day's file in a bucket with boto3: upload.py random|steady DAY FILE."""

import os
import sys
import uuid

import boto3


def main(naming: str, day: str, file: str) -> None:
    # With a random name, a rerun adds a second object where it should replace the first.
    name = uuid.uuid4().hex if naming == "random" else "0"
    s3 = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    s3.upload_file(file, "lake", f"orders/day={day}/part-{name}.csv")


if __name__ == "__main__":
    main(*sys.argv[1:])
