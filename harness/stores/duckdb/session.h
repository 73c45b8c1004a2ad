#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "compare/value.h"
#include "stores/duckdb/host_process.h"

namespace rerunproof::duckdb {

struct ResultColumn {
  std::string name;
  std::string type;
};

// One open database. It never installs or loads an extension. Members throw Error.
class Session {
 public:
  // In memory, for reading Parquet files. Nothing is loaded until the first statement.
  Session() = default;
  // Statements can then reach no other file.
  Session(std::filesystem::path file, bool may_change) : file_(std::move(file)), may_change_(may_change) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // A statement whose columns, if any, are all text. NULL comes back empty.
  std::vector<std::vector<std::string>> run(const std::string& sql, Deadline deadline = {});

  // `source` is what may follow FROM.
  std::vector<ResultColumn> describe(const std::string& source, Deadline deadline = {});
  void scan(const std::string& source, const std::vector<ResultColumn>& columns, RowSink& sink, Deadline deadline = {});

 private:
  HostProcess& host();

  std::filesystem::path file_;
  bool may_change_ = true;
  std::optional<TempFolder> spill_;
  std::unique_ptr<HostProcess> host_;
};

std::vector<std::string> names_of(const std::vector<ResultColumn>& columns);

std::string quote_text(const std::string& text);

// Throws Unreadable, unless the trouble lies with this machine or with the library's version.
[[noreturn]] void throw_as_unreadable(const Error& error, const std::string& prefix = {});

}  // namespace rerunproof::duckdb
