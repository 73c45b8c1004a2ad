#include "stores/formats/parquet.h"

#include <fmt/core.h>

#include "stores/raw_view.h"
#include "stores/store.h"

namespace rerunproof {
namespace {
namespace fs = std::filesystem;

// DuckDB would read the name as a pattern, and its folders as partitions.
std::string pattern_for(const fs::path& file) {
  std::string literal;
  for (const char letter : fs::absolute(file).string())
    literal += letter == '*' || letter == '?' || letter == '[' ? fmt::format("[{}]", letter) : std::string(1, letter);
  return duckdb::quote_text(literal);
}

std::string source_for(const fs::path& file) {
  return fmt::format("read_parquet({}, hive_partitioning = false)", pattern_for(file));
}

// The footer lists each group before its members, with their number.
ParquetField take_field(std::span<const std::vector<std::string>>& rows) {
  const std::vector<std::string>& row = rows.front();
  rows = rows.subspan(1);
  ParquetField field{row[0], row[1].empty() ? std::nullopt : std::optional(std::stoi(row[1])), row[2], row[3], row[4]};
  for (int left = row[5].empty() ? 0 : std::stoi(row[5]); left > 0 && !rows.empty(); --left)
    field.inner.push_back(take_field(rows));
  return field;
}

class RecordSink : public RowSink {
 public:
  RecordSink(std::vector<std::string> names, const RecordVisitor& visit) : names_(std::move(names)), visit_(visit) {}
  void add(std::span<const Value> row) override { visit_(names_, row); }

 private:
  std::vector<std::string> names_;
  const RecordVisitor& visit_;
};

}  // namespace

const std::vector<duckdb::ResultColumn>& ParquetReader::describe(const fs::path& file, const std::string& shown) {
  if (const auto known = described_.find(file); known != described_.end()) return known->second;
  const LiveFile bytes(file);
  if (!bytes.exists()) throw Unreadable(shown + ": the file is missing");
  constexpr std::uint64_t kSmallestFile = 12;
  if (bytes.size() < kSmallestFile || !bytes.read(bytes.size() - 4, 4).starts_with("PAR"))
    throw Unreadable(shown + ": the Parquet file is cut short: it has no footer");
  try {
    auto columns = session_.describe(source_for(file));
    return described_[file] = std::move(columns);
  } catch (const duckdb::Error& error) {
    duckdb::throw_as_unreadable(error, shown + ": ");
  }
}

std::vector<std::string> ParquetReader::columns(const fs::path& file, const std::string& shown) {
  return duckdb::names_of(describe(file, shown));
}

std::vector<ParquetField> ParquetReader::schema(const fs::path& file, const std::string& shown) {
  const std::size_t width = describe(file, shown).size();
  try {
    const auto all = session_.run(
        "SELECT name, field_id::VARCHAR, type::VARCHAR, converted_type::VARCHAR, logical_type::VARCHAR, "
        "num_children::VARCHAR FROM parquet_schema(" +
        pattern_for(file) + ")");
    std::span<const std::vector<std::string>> rows = all;
    std::vector<ParquetField> fields = rows.empty() ? std::vector<ParquetField>() : take_field(rows).inner;
    if (fields.size() != width) throw Doubt(shown + ": DuckDB gives other columns than the file's footer lists");
    return fields;
  } catch (const duckdb::Error& error) {
    duckdb::throw_as_unreadable(error, shown + ": ");
  }
}

void ParquetReader::read(const fs::path& file, const std::string& shown, const RecordVisitor& visit) {
  RecordSink sink(columns(file, shown), visit);
  try {
    session_.scan(source_for(file), describe(file, shown), sink);
  } catch (const duckdb::Error& error) {
    duckdb::throw_as_unreadable(error, shown + ": ");
  }
}

}  // namespace rerunproof
