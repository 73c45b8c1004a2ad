#include "stores/formats/parquet_text.h"

#include "tests/targets/fixture.h"

namespace rerunproof::test {
namespace {

class ParquetAsText : public TargetTest {};

TEST_F(ParquetAsText, ComesBackWithTheValuesAndTypesThatPyarrowWrote) {
  NEEDS_PYICEBERG();
  pyiceberg(R"(
import datetime as dt, decimal, pyarrow as pa, pyarrow.parquet as pq
at = dt.datetime(2026, 3, 1, 8, 28, 0, 250000)
values = [(7, pa.int8()), (2**64 - 1, pa.uint64()), (True, pa.bool_()), (0.1, pa.float32()), (float("-inf"), pa.float64()),
    (decimal.Decimal("12345678901234567890.10"), pa.decimal128(30, 2)), ("é\"'\n\0", pa.large_string()), ("", pa.string()),
    (b"\0\\\xff", pa.binary()), (at.date(), pa.date32()), (at.time(), pa.time64("us")), (None, pa.int16()),
    ("red", pa.dictionary(pa.int32(), pa.string())), ([1, None], pa.list_(pa.int32())),
    ({"b": at, "a": ["x"]}, pa.struct({"b": pa.timestamp("us"), "a": pa.list_(pa.string())})),
    ([("k", 1.5)], pa.map_(pa.string(), pa.float64())),
    *((at, pa.timestamp(unit, zone)) for unit in ("ms", "us", "ns") for zone in (None, "Europe/Oslo"))]
pq.write_table(pa.table({f"a \"{n}": pa.array([v, None], kind) for n, (v, kind) in enumerate(values)}), "sample"))");
  const ParquetText sample(folder.read("sample"), 10'000);
  folder.write("doubled", sample.file_of(sample.text() + sample.text()).value());
  folder.write("empty", sample.file_of("").value());
  folder.write("drifted", sample.file_of(R"({"a \"0": 9, "added": "new"})").value());
  pyiceberg(R"(
import pyarrow as pa, pyarrow.parquet as pq
sample, doubled, empty, drifted = map(pq.read_table, ["sample", "doubled", "empty", "drifted"])
assert [(a, b) for a, b in zip(sample.schema, doubled.schema) if a != b] == [], doubled.schema
assert doubled.to_pylist() == sample.to_pylist() * 2, doubled.to_pylist()
assert empty.schema == sample.schema and len(empty) == 0
assert drifted.equals(pa.table({'a "0': pa.array([9], pa.int8()), "added": ["new"]})), drifted)");

  EXPECT_EQ(sample.file_of(R"({"a \"0": 300})"), std::nullopt);
  EXPECT_THROW(ParquetText(folder.read("sample"), 100), Doubt);
  EXPECT_THROW(ParquetText("PAR1 is not enough PAR1", 100), Doubt);
}

}  // namespace
}  // namespace rerunproof::test
