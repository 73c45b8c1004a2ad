#include "stores/sqlite/rows.h"

#include <fmt/core.h>

#include <exception>
#include <memory>

#include "model/text.h"
#include "support/cancellation.h"

namespace rerunproof::sqlite {
namespace {

constexpr std::uint64_t kRowsBetweenPolls = 4096;
constexpr const char* kSendFunction = "rerunproof_send";

// Member by member: copying a Value that has only just been built stalls the processor, for a tenth of a whole scan.
void read_into(Value& value, sqlite3_value* cell) {
  const auto set_bytes = [&](Value::Type type, const void* data) {
    value.type = type;
    value.bytes = {static_cast<const char*>(data), static_cast<std::size_t>(sqlite3_value_bytes(cell))};
  };
  switch (sqlite3_value_type(cell)) {
    case SQLITE_INTEGER:
      value.type = Value::Type::Integer;
      value.integer = sqlite3_value_int64(cell);
      value.bytes = {};
      break;
    case SQLITE_FLOAT:
      std::construct_at(&value, real_value(sqlite3_value_double(cell)));
      break;
    case SQLITE_TEXT:
      return set_bytes(Value::Type::Text, sqlite3_value_text(cell));
    case SQLITE_BLOB:
      return set_bytes(Value::Type::Blob, sqlite3_value_blob(cell));
    default:
      value = {};
  }
}

class Sender {
 public:
  Sender(std::size_t width, RowSink& sink) : row_(width), sink_(sink) {}

  template <typename CellAt>
  void send(const CellAt& cell_at) {
    if (count_++ % kRowsBetweenPolls == 0) throw_if_cancelled();
    for (std::size_t i = 0; i < row_.size(); ++i) read_into(row_[i], cell_at(static_cast<int>(i)));
    sink_.add(row_);
  }

  // One step of an SQL aggregate, through which no exception may pass.
  static void step(sqlite3_context* context, int /*width*/, sqlite3_value** cells) {
    Sender& sender = *static_cast<Sender*>(sqlite3_user_data(context));
    try {
      sender.send([cells](int column) { return cells[column]; });
    } catch (...) {
      sender.failure = std::current_exception();
      sqlite3_result_error_code(context, SQLITE_ABORT);
    }
  }

  std::exception_ptr failure;

 private:
  std::vector<Value> row_;
  RowSink& sink_;
  std::uint64_t count_ = 0;
};

}  // namespace

void send_rows(Statement& statement, RowSink& sink) {
  Sender sender(static_cast<std::size_t>(sqlite3_column_count(statement.get())), sink);
  while (statement.step()) sender.send([&](int column) { return sqlite3_column_value(statement.get(), column); });
}

// An aggregate is handed each row's cells at once, which saves a call into SQLite for every row and every cell.
void send_table(const Database& database, const Table& table, const std::string& condition, RowSink& sink) {
  const auto select = [&](const std::string& what) {
    return Statement(database,
                     fmt::format("SELECT {} FROM {} NOT INDEXED WHERE {}", what, quote_name(table.name), condition));
  };
  if (std::ssize(table.columns) > sqlite3_limit(database.get(), SQLITE_LIMIT_FUNCTION_ARG, -1)) {
    Statement rows = select(name_list(table.columns));
    return send_rows(rows, sink);
  }
  Sender sender(table.columns.size(), sink);
  const auto undefine = [](sqlite3* handle) {
    sqlite3_create_function(handle, kSendFunction, -1, SQLITE_UTF8, nullptr, nullptr, nullptr, nullptr);
  };
  const std::unique_ptr<sqlite3, decltype(undefine)> defined(database.get(), undefine);
  sqlite3_create_function(database.get(), kSendFunction, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &sender, nullptr,
                          Sender::step, [](sqlite3_context* /*no result*/) {});
  try {
    select(fmt::format("{}({})", kSendFunction, name_list(table.columns))).step();
  } catch (const Error&) {
    if (!sender.failure) throw;
  }
  if (sender.failure) std::rethrow_exception(sender.failure);
}

std::string name_list(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  for (const std::string& name : names) quoted.push_back(quote_name(name));
  return join(quoted, ", ");
}

}  // namespace rerunproof::sqlite
