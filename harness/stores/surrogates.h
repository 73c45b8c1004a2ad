#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "stores/masks.h"
#include "stores/store.h"

namespace rerunproof {

// Sends the same rows each time that it is called.
using RowFeed = std::function<void(RowSink&)>;

// What the clean run shows of a target's keys. Every later state is read by it, so that equal rows are compared in one
// way although a fault has left a key dropped or a sequence unset.
struct KnownKeys {
  Keys keys;
  std::map<std::string, std::vector<std::string>> naming;  // By table: the columns that name a row that is pointed to.
};

// Makes surrogates of some columns, unless they are masked or clocks. Each that is not in `unique` costs a pass.
void add_surrogates(std::vector<std::string> surrogates, const std::set<std::string>& unique,
                    const std::vector<std::string>& columns, const RowFeed& rows, ColumnRules& rules);

// Finds the surrogate columns of one target and those that refer to them, and says what is compared in their place.
class Surrogates {
 public:
  struct Context {
    const Masks* masks = nullptr;
    std::function<std::vector<std::string>(const std::string& table)> names_of;  // As Masks takes them.
    std::vector<std::string> record_key;  // Columns of these names hold the source's own values.
    const KnownKeys* known = nullptr;
  };

  // The rules that it gives are valid for as long as it is.
  Surrogates(Reader& reader, const std::vector<Table>& tables, Keys keys, Context context);

  ColumnRules rules(const Table& table);
  // The first key that has no surrogate column, by which rows can be paired.
  std::vector<std::string> natural_key(const Table& table) const;
  KnownKeys learn();

 private:
  using SharedLabels = std::shared_ptr<const std::unordered_map<std::string, std::string>>;

  bool is_surrogate(const TableColumn& place) const;
  std::optional<TableColumn> surrogate_behind(const TableColumn& place, std::size_t steps = 0) const;
  bool leads_to(const std::string& from, const std::string& to) const;
  ColumnRules rules_for_naming(const Table& table);
  std::vector<std::string> naming_columns(const Table& table, const ColumnRules& rules) const;
  SharedLabels labels_of(const TableColumn& place);
  Recoding reference_to(const TableColumn& place);
  Recoding mentions_in(const TableColumn& place);
  void add_implied_references();
  RowFeed rows_of(const Table& table) const;

  Reader& reader_;
  std::map<std::string, Table> tables_;
  Keys keys_;
  Context context_;
  std::map<TableColumn, SharedLabels> labels_;
};

}  // namespace rerunproof
