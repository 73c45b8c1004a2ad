"""Helps the tests to write Iceberg tables with PyIceberg."""
# mypy: allow-untyped-defs, allow-untyped-calls, allow-subclassing-any

import os
import uuid
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.typedef import Record
from pyiceberg.types import DoubleType, LongType, StringType

POSITION_DELETES = manifest.DataFileContent.POSITION_DELETES
EQUALITY_DELETES = manifest.DataFileContent.EQUALITY_DELETES


def catalog(uri="sqlite:///catalog.db", warehouse=None):
    made = SqlCatalog("local", uri=uri, warehouse=warehouse or "file://" + os.path.abspath("warehouse"))
    made.create_namespace_if_not_exists("default")
    return made


def rows_for(table, *rows):
    schema = table.schema().as_arrow()
    return pa.Table.from_pylist([dict(zip(schema.names, row)) for row in rows], schema)


def keep_as_read(table, name):
    """Saves what PyIceberg reads now, and the metadata file that it read."""
    os.makedirs("read", exist_ok=True)
    pq.write_table(table.scan().to_arrow(), f"read/{name}.parquet")
    with open("read/steps", "a", encoding="utf-8") as steps:
        print(name, table.metadata_location, file=steps)


def write_history(version):
    """Makes the table t anew, changes it in every way, and keeps what PyIceberg reads after each change."""
    tables = catalog()
    if tables.table_exists("default.t"):
        tables.drop_table("default.t")
    flat = pa.schema({"id": pa.int32(), "day": pa.date32(), "note": pa.string(), "ratio": pa.float32()})
    t = tables.create_table("default.t", flat, properties={"format-version": str(version)})
    one, two, oslo = date(2026, 3, 1), date(2026, 3, 2), {"city": "Oslo", "zip": 150}
    keep_as_read(t, f"made{version}")
    t.append(rows_for(t, (1, one, "a", 0.1), (2, one, None), (3, two, "c")))
    t.append(rows_for(t, (3, two, "c")))
    keep_as_read(t, f"appended{version}")
    t.overwrite(rows_for(t, (4, two, "d"), (5, two, "e")), "day = '2026-03-02'")
    keep_as_read(t, f"overwritten{version}")
    t.upsert(rows_for(t, (2, one, "changed", 1.5), (6, two, "added")), join_cols=["id"])
    keep_as_read(t, f"upserted{version}")

    address = pa.struct([("city", pa.string()), ("zip", pa.int32())])
    with t.update_schema() as schema:
        schema.union_by_name(pa.schema({"home": address, "past": pa.list_(address),
                                        "by": pa.map_(pa.string(), address)}))
    t.append(rows_for(t, (7, one, "g", 0.1, oslo, [oslo, None], [("k", oslo)])))
    keep_as_read(t, f"widened{version}")
    with t.update_schema() as schema:
        schema.rename_column("note", "remark").rename_column("home.city", "town").delete_column("past.element.zip")
        schema.rename_column("by.value.zip", "code")
        schema.update_column("id", LongType()).update_column("ratio", DoubleType())
    with t.update_schema() as schema:
        schema.add_column("note", StringType()).add_column(("home", "city"), StringType())
    keep_as_read(t, f"renamed{version}")
    with t.update_spec() as spec:
        spec.add_identity("remark")
    t.append(rows_for(t, (8, one, "a/b c%", 0.5, {"town": "Rome", "city": "new"}, None, None, "new"), (9, one, None)))
    keep_as_read(t, f"repartitioned{version}")
    t.delete()
    keep_as_read(t, f"emptied{version}")


def written(table, columns, content=manifest.DataFileContent.DATA, partition=(), **more):
    """A file of these columns, each under its name and field id."""
    path = f"{table.location()}/data/{uuid.uuid4()}.parquet"
    os.makedirs(os.path.dirname(path.removeprefix("file://")), exist_ok=True)
    arrays = [pa.array(values) for values in columns.values()]
    fields = [pa.field(name, array.type, metadata={"PARQUET:field_id": str(number)})
              for (name, number), array in zip(columns, arrays)]
    pq.write_table(pa.Table.from_arrays(arrays, schema=pa.schema(fields)), path.removeprefix("file://"))
    return manifest.DataFile.from_args(
        content=content, file_path=path, file_format=more.pop("file_format", manifest.FileFormat.PARQUET),
        partition=Record(*partition), record_count=len(arrays[0]),
        file_size_in_bytes=os.path.getsize(path.removeprefix("file://")), **more)


def positions(table, file, *rows, partition=()):
    columns = {("file_path", 2147483546): [file.file_path] * len(rows), ("pos", 2147483545): rows}
    return written(table, columns, POSITION_DELETES, partition)


def keys(table, columns, partition=()):
    return written(table, columns, EQUALITY_DELETES, partition, equality_ids=[number for _, number in columns])


class DeleteManifestWriter(manifest.ManifestWriterV2):
    def content(self):
        return manifest.ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


def commit(table, *files, spec=None):
    """PyIceberg commits no delete file, so this makes a snapshot with its manifest writers."""
    snapshot_id, sequence_number = table.metadata.new_snapshot_id(), table.metadata.next_sequence_number()
    parent = table.current_snapshot()
    manifests = parent.manifests(table.io) if parent else []

    def new_file():
        return table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}.avro")

    for file in files:
        kind = manifest.ManifestWriterV2 if file.content == manifest.DataFileContent.DATA else DeleteManifestWriter
        with kind(table.spec() if spec is None else table.specs()[spec], table.schema(), new_file(), snapshot_id,
                  "deflate") as writer:
            writer.add(manifest.ManifestEntry.from_args(snapshot_id=snapshot_id, data_file=file))
        manifests = [*manifests, writer.to_manifest_file()]
    listing = new_file()
    parent_id = parent.snapshot_id if parent else None
    with manifest.write_manifest_list(2, listing, snapshot_id, parent_id, sequence_number, "deflate") as writer:
        writer.add_manifests(manifests)
    snapshot = Snapshot(snapshot_id=snapshot_id, parent_snapshot_id=parent_id, sequence_number=sequence_number,
                        manifest_list=listing.location, summary=Summary(Operation.OVERWRITE),
                        schema_id=table.schema().schema_id)
    table._do_commit((AddSnapshotUpdate(snapshot=snapshot),
                      SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=snapshot_id)), ())
