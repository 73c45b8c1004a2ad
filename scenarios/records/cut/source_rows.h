#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/records/cut/load_column.h"

namespace rerunproof::records {

// What a feed holds as one batch after another is delivered to it. If it has each key of `records` once, it is taken
// to be updated in place: a row then replaces the one with its key, unless that one is newer. Otherwise rows add up.
class SourceRows {
 public:
  // The rows are by the feed's columns.
  struct Change {
    std::vector<Record> replaced;
    std::vector<Record> added;
  };

  // The feed must outlive it.
  SourceRows(const Feed& feed, const Config& config);

  // `content` is the feed's file in the batch's input. Throws UsageError if that is malformed.
  Change deliver(const std::string& content);

  const std::vector<std::size_t>& key() const { return key_; }
  Table table() const;

 private:
  void learn_key(const RecordsSpec& spec);
  std::optional<std::string> key_of(const Record& record) const;
  bool is_older(const Record& one, const Record& other) const;

  const Feed& feed_;
  std::vector<LoadColumn> loads_;
  std::vector<std::size_t> key_;  // Empty if rows add up.
  std::vector<std::pair<std::size_t, Scale>> versions_;
  std::vector<std::optional<Record>> rows_;  // A row that is replaced leaves a gap.
  std::map<std::string, std::size_t> rows_by_key_;
};

}  // namespace rerunproof::records
