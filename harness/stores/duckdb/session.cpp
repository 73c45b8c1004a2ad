#include "stores/duckdb/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "model/text.h"
#include "stores/duckdb/host.h"
#include "stores/formats/row_file.h"
#include "stores/store.h"

namespace rerunproof::duckdb {
namespace {

// How a column crosses the socket and becomes a canonical cell.
struct Conversion {
  enum class Form { Integer, Double, Digits, Timestamp, Json, Blob, Text };
  Form form = Form::Text;
  const char* expression = "#{}::VARCHAR";
  std::int64_t ticks_per_second = 0;
};

Conversion conversion_for(const std::string& type) {
  using Form = Conversion::Form;
  static const std::map<std::string, std::int64_t> timestamps = {{"TIMESTAMP_S", 1},
                                                                 {"TIMESTAMP_MS", 1000},
                                                                 {"TIMESTAMP", 1'000'000},
                                                                 {"TIMESTAMP WITH TIME ZONE", 1'000'000},
                                                                 {"TIMESTAMP_NS", 1'000'000'000}};
  static const std::set<std::string> integers = {"BOOLEAN", "TINYINT",  "SMALLINT",  "INTEGER",
                                                 "BIGINT",  "UTINYINT", "USMALLINT", "UINTEGER"};
  static const std::set<std::string> digits = {"FLOAT",    "DECIMAL", "UBIGINT", "HUGEINT",
                                               "UHUGEINT", "BIGNUM",  "VARINT"};
  static const std::set<std::string> nested = {"STRUCT", "MAP", "UNION", "JSON"};
  const std::string family = type.substr(0, type.find('('));
  if (type.ends_with(']') || nested.contains(family))
    return {Form::Json, type == "JSON" ? "#{}::VARCHAR" : "to_json(#{})::VARCHAR"};
  if (timestamps.contains(type)) return {Form::Timestamp, "#{}", timestamps.at(type)};
  if (integers.contains(type)) return {Form::Integer, "#{}::BIGINT"};
  if (digits.contains(family)) return {Form::Digits};
  if (type == "DOUBLE") return {Form::Double, "#{}"};
  if (type == "BLOB") return {Form::Blob, "#{}"};
  return {};
}

template <typename Number>
Number number_from(const std::string& bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(sizeof number, bytes.size()));
  return number;
}

void set_digits(RowBuffer& row, std::size_t column, std::string text) {
  if (text.ends_with("nan") || text.ends_with("inf")) return row.set(column, real_value(std::stod(text)));
  // A decimal with no room for a whole part prints as .5.
  if (text.starts_with('.') || text.starts_with("-.")) text.insert(text.find('.'), "0");
  row.set_number(column, text);
}

std::string timestamp_from(std::int64_t ticks, std::int64_t ticks_per_second) {
  constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();
  if (ticks == kInfinity || ticks == -kInfinity) return ticks > 0 ? "infinity" : "-infinity";
  return timestamp_text(ticks, ticks_per_second);
}

void convert(RowBuffer& row, std::size_t column, const Conversion& conversion, const std::string& bytes) {
  switch (conversion.form) {
    case Conversion::Form::Integer:
      return row.set(column, integer_value(number_from<std::int64_t>(bytes)));
    case Conversion::Form::Double:
      return row.set(column, real_value(number_from<double>(bytes)));
    case Conversion::Form::Digits:
      return set_digits(row, column, bytes);
    case Conversion::Form::Timestamp:
      return row.set(column, text_value(timestamp_from(number_from<std::int64_t>(bytes), conversion.ticks_per_second)));
    case Conversion::Form::Json:
      return set_json(row, column, bytes);
    case Conversion::Form::Blob:
      return row.set(column, blob_value(bytes));
    case Conversion::Form::Text:
      return row.set(column, text_value(bytes));
  }
}

}  // namespace

Session::~Session() {
  if (!host_ || !host_->is_ready()) return;
  try {
    host_->ask(kDuckClose, "");
    HostProcess::give_back(std::move(host_));
  } catch (const std::exception&) {
    host_.reset();
  }
}

HostProcess& Session::host() {
  if (host_ && host_->is_ready()) return *host_;
  host_.reset();  // It holds the file's lock.
  std::unique_ptr<HostProcess> host = HostProcess::borrow();
  host->ask(may_change_ ? kDuckOpen : kDuckOpenReadOnly, file_.string());
  host->ask(kDuckRun, "SET temp_directory = " + quote_text(spill_.emplace().path().string()));
  if (!file_.empty()) {
    host->ask(kDuckRun, "PRAGMA disable_checkpoint_on_shutdown");
    host->ask(kDuckRun, "SET enable_external_access = false");
  }
  try {
    host->ask(kDuckRun, "SET TimeZone = 'UTC'");
  } catch (const Error&) {
    if (!host->is_ready()) throw;  // Otherwise it is a build without time zones, where all is UTC.
  }
  host_ = std::move(host);
  return *host_;
}

std::vector<std::vector<std::string>> Session::run(const std::string& sql, Deadline deadline) {
  std::vector<std::vector<std::string>> rows;
  const auto keep = [&rows](const RawRow& row) {
    rows.emplace_back();
    for (const auto& cell : row) rows.back().push_back(cell.value_or(""));
  };
  host().ask(kDuckRun, sql, keep, deadline);
  return rows;
}

std::vector<ResultColumn> Session::describe(const std::string& source, Deadline deadline) {
  std::vector<ResultColumn> columns;
  for (const auto& row : run("DESCRIBE SELECT * FROM " + source, deadline)) columns.push_back({row.at(0), row.at(1)});
  return columns;
}

void Session::scan(const std::string& source, const std::vector<ResultColumn>& columns, RowSink& sink,
                   Deadline deadline) {
  std::vector<Conversion> conversions;
  std::vector<std::string> expressions;
  for (const ResultColumn& column : columns) {
    conversions.push_back(conversion_for(column.type));
    expressions.push_back(fmt::format(fmt::runtime(conversions.back().expression), conversions.size()));
  }
  RowBuffer row(columns.size());
  const auto pass_on = [&](const RawRow& cells) {
    row.clear();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i]) convert(row, i, conversions.at(i), *cells[i]);
    }
    sink.add(row.values());
  };
  host().ask(kDuckRun, fmt::format("SELECT {} FROM {}", join(expressions, ", "), source), pass_on, deadline);
}

std::vector<std::string> names_of(const std::vector<ResultColumn>& columns) {
  std::vector<std::string> names;
  for (const ResultColumn& column : columns) names.push_back(column.name);
  return names;
}

std::string quote_text(const std::string& text) { return "'" + replace_all(text, "'", "''") + "'"; }

void throw_as_unreadable(const Error& error, const std::string& prefix) {
  const std::string message = error.what();
  for (const char* sign : {"Out of Memory", "No space left", "Could not set lock", "with version number"}) {
    if (message.find(sign) != std::string::npos) throw Doubt(prefix + message);
  }
  throw Unreadable(prefix + message);
}

}  // namespace rerunproof::duckdb
