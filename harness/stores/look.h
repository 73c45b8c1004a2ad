#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stores/masks.h"
#include "stores/store.h"
#include "stores/surrogates.h"

namespace rerunproof {

struct KnownSchema {
  struct Target {
    std::vector<Table> tables;
    KnownKeys keys;
  };
  std::vector<Target> targets;
};

// One look at all the targets, for TargetSet. Each is opened when it is first needed. Members throw Unreadable.
class Look {
 public:
  Look(const Config& config, const std::vector<std::unique_ptr<Store>>& stores, std::filesystem::path copy,
       ReadOptions options);
  Look(const Look&) = delete;
  Look& operator=(const Look&) = delete;

  void read_tables(State& state);
  void read_metric(const std::string& name, State& state);
  void read_watermark(State& state);
  void read_expectation(const std::string& name, State& state);
  void scan(const std::string& relation, const RowVisitor& visit, const RowSieve& sieve);
  std::vector<std::string> key_of(const std::string& relation);
  KnownSchema schema();

 private:
  struct Opened {
    std::unique_ptr<Reader> reader;
    std::vector<Table> tables;
    std::optional<Structure> structure;
    std::optional<Surrogates> surrogates;
  };

  void in_target(std::size_t target, const std::function<void(Opened&)>& use);
  void with_table(const std::string& relation, const std::function<void(std::size_t target, const Table&)>& use);
  const Structure& structure_of(std::size_t target);
  Surrogates& surrogates_of(std::size_t target);
  bool add_branches(std::size_t target, const Table& table, std::vector<ShapePart>& shape, DigestBuilder& whole);
  void add_structure(std::size_t target, const std::set<std::string>& empty_tables, State& state);
  std::vector<std::string> names_of(std::size_t target, const std::string& table) const;
  std::optional<ColumnRules> rules_with_surrogates(const std::string& metric);
  void ask_metric(const std::string& name, const ResultReceiver& receive);
  std::optional<QueryFailed> try_query(const std::string& sql, const ResultReceiver& receive);
  void ask(const std::string& what, const std::string& sql, const ResultReceiver& receive);

  const Config& config_;
  const std::vector<std::unique_ptr<Store>>& stores_;
  std::filesystem::path copy_;
  ReadOptions options_;
  Masks masks_;
  std::map<std::size_t, Opened> opened_;
};

}  // namespace rerunproof
