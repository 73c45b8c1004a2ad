#include "engine/exec/table_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "compare/value.h"
#include "model/error.h"
#include "model/text.h"

namespace rerunproof {
namespace {
using records::RecordValue;

// Bytes are an object, which the generator copies and never takes for text.
constexpr std::string_view kBeforeHex = R"({"hex":")";
constexpr std::string_view kAfterHex = R"("})";

RecordValue record_value_of(SqlValue value) {
  if (value.kind == SqlValue::Kind::Null) return {RecordValue::Kind::Null};
  if (value.kind == SqlValue::Kind::Hex)
    return {RecordValue::Kind::Bare, fmt::format("{}{}{}", kBeforeHex, value.text, kAfterHex)};
  std::string storage;
  const bool is_bare = value.kind == SqlValue::Kind::Number &&
                       (value.text == "true" || value.text == "false" || number_value(value.text, storage));
  return {is_bare ? RecordValue::Kind::Bare : RecordValue::Kind::Quoted, std::move(value.text)};
}

SqlValue sql_value_of(const RecordValue& value) {
  const std::string& text = value.text;
  if (value.kind == RecordValue::Kind::Quoted) return {SqlValue::Kind::Text, text};
  if (value.kind != RecordValue::Kind::Bare) return {};
  if (!text.starts_with(kBeforeHex) || !text.ends_with(kAfterHex)) return {SqlValue::Kind::Number, text};
  return {SqlValue::Kind::Hex, text.substr(kBeforeHex.size(), text.size() - kBeforeHex.size() - kAfterHex.size())};
}

}  // namespace

records::Table records_of(const SqlTable& table) {
  if (table.count() * table.columns.size() > records::max_values) {
    throw UsageError(fmt::format("the table {} has more than the limit of {} for `cut`; use a smaller copy", table.name,
                                 count_of(records::max_values, "value")));
  }
  records::Table all{.columns = table.column_names()};
  for (SqlRow& row : table.rows()) {
    records::Record& record = all.records.emplace_back();
    for (SqlValue& value : row) record.values.push_back(record_value_of(std::move(value)));
  }
  const records::Table again = *records::read_table(table.name + ".jsonl", records::write_table(all), {});
  if (std::ranges::equal(all.records, again.records, {}, &records::Record::values, &records::Record::values))
    return all;
  throw UsageError(fmt::format("the table {} holds text that is not UTF-8, so `cut` cannot deliver it", table.name));
}

std::vector<SqlRow> sql_rows_of(const std::vector<records::Record>& records) {
  std::vector<SqlRow> rows;
  for (const records::Record& record : records)
    std::ranges::transform(record.values, std::back_inserter(rows.emplace_back()), sql_value_of);
  return rows;
}

}  // namespace rerunproof
