"""Uses the throwaway S3 server as real clients do, and leaves three rows in a folder and three in an Iceberg table."""
import io
import os

import boto3
import pyarrow
from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError
from pyarrow import fs, parquet
from pyiceberg.catalog.sql import SqlCatalog

ENDPOINT = os.environ["AWS_ENDPOINT_URL"]
PART = 5 << 20
s3 = boto3.client("s3", endpoint_url=ENDPOINT)


def is_refused(**condition: str) -> bool:
    try:
        s3.put_object(Bucket="lake", Key="lock", Body=b"again", **condition)
    except ClientError as error:
        return bool(error.response["Error"]["Code"] == "PreconditionFailed")
    return False


big = b"x" * (PART + 1)
in_parts = TransferConfig(multipart_threshold=PART, multipart_chunksize=PART)
s3.upload_fileobj(io.BytesIO(big), "lake", "stage/big", Config=in_parts)
s3.copy({"Bucket": "lake", "Key": "stage/big"}, "lake", "stage/copy", Config=in_parts)
assert s3.get_object(Bucket="lake", Key="stage/copy")["Body"].read() == big
tag = s3.put_object(Bucket="lake", Key="lock", Body=b"mine", IfNoneMatch="*")["ETag"]
assert is_refused(IfNoneMatch="*") and is_refused(IfMatch='"other"') and not is_refused(IfMatch=tag)
listed = s3.list_objects_v2(Bucket="lake")["Contents"]
s3.delete_objects(Bucket="lake", Delete={"Objects": [{"Key": each["Key"]} for each in listed]})
assert s3.list_objects_v2(Bucket="lake")["KeyCount"] == 0

rows = pyarrow.table({"id": [1, 2, 3], "day": ["a b", "a b", "c"]})
bucket = fs.S3FileSystem(endpoint_override=ENDPOINT, region="us-east-1")
for _ in range(2):
    parquet.write_to_dataset(rows, "lake/orders", ["day"], bucket, existing_data_behavior="delete_matching")
assert parquet.read_table("lake/orders", filesystem=bucket).num_rows == 3

settings = {"s3.endpoint": ENDPOINT, "s3.region": "us-east-1", "s3.resolve-region": "false"}
catalog = SqlCatalog("local", uri="sqlite:///catalog.db", warehouse="s3://tables", **settings)
catalog.create_namespace("sales")
catalog.create_table("sales.lines", schema=rows.schema).append(rows)
